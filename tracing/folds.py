"""Students fall into folds by their id. A view of a class leaves one fold out, or none."""

import zlib
from collections.abc import Iterable

import numpy as np

FOLDS = 10
EVERYONE = FOLDS


def folds_of(students: Iterable[str]) -> np.ndarray:
    return np.array([zlib.crc32(student.encode()) % FOLDS for student in students], dtype=int)
