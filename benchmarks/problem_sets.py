"""Reads the public problem sets, with solutions attached, and fixes how they are split."""

import json
import zlib
from dataclasses import dataclass, fields
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from difficulty.features import Reading, read
from difficulty.problems import LOWEST_RATING, Problem
from difficulty.training import Rated

SOURCES = ("codeforces", "codechef", "leetcode")
REPORTED_FOLD = 4
_LEVELS = ("school", "easy", "medium", "hard", "challenge")
# Only Codeforces rates on its own scale. These links to it are assumptions, not measurements;
# they let the model see Python, Java and other styles of statement. No figure is scored on them.
_CODECHEF_RATINGS = {"school": 900, "easy": 1450, "medium": 2000, "hard": 2550}
_LEETCODE_RATINGS = {"easy": 850, "medium": 1300, "hard": 1900}
_LEETCODE_OFFSET = -400
_TRUST_IN_LINKS = 0.3


@dataclass(frozen=True)
class ProblemSet:
    """Arrays of one length."""

    source: np.ndarray
    key: np.ndarray
    problem: np.ndarray
    reading: np.ndarray
    rating: np.ndarray  # NaN for CodeChef's optimisation tasks
    level: np.ndarray
    year: np.ndarray  # 0 if unknown
    role: np.ndarray  # train, calibrate or report

    def __getitem__(self, rows: np.ndarray) -> ProblemSet:
        return ProblemSet(*(getattr(self, field.name)[rows] for field in fields(self)))

    @property
    def readings(self) -> list[Reading]:
        return self.reading.tolist()

    @property
    def is_rated(self) -> bool:
        return bool((self.source == "codeforces").all())

    @property
    def level_names(self) -> list[str]:
        return [name for name in _LEVELS if name in self.level]

    @property
    def labels(self) -> np.ndarray:
        return np.array(list(map(self.level_names.index, self.level)))

    def rated(self) -> Rated:
        kept = self[~np.isnan(self.rating)]
        trust = np.where(kept.source == "codeforces", 1, _TRUST_IN_LINKS)
        return Rated(kept.readings, kept.rating, trust)


def load(folder: Path, sources: tuple[str, ...] = SOURCES) -> ProblemSet:
    """Problems without a solution are left out: they are mostly hard, which would leak."""
    rows = []
    for source in sources:
        with (folder / f"{source}.jsonl").open(encoding="utf-8") as lines:
            for row in filter(lambda row: row["solution"], map(json.loads, lines)):
                problem, year = Problem.from_fields(row), int((row["date"] or "0")[:4])
                labels = _rating(source, row), row["level"], year, _role(row)
                rows.append((source, row["problem"], problem, read(problem), *labels))
    return ProblemSet(*map(np.array, zip(*rows, strict=True)))


def sample(folder: Path) -> list[Problem]:
    """A few hundred Codeforces problems, to time things on."""
    with (folder / "codeforces.jsonl").open(encoding="utf-8") as lines:
        rows = map(json.loads, islice(lines, 0, None, 25))
        return [Problem.from_fields(row) for row in rows if row["solution"]]


def _rating(source: str, row: dict[str, Any]) -> float:
    if source == "codechef":
        return _CODECHEF_RATINGS.get(row["level"], np.nan)
    if source == "leetcode":
        if row["rating"] is None:
            return _LEETCODE_RATINGS[row["level"]]
        return max(LOWEST_RATING, row["rating"] + _LEETCODE_OFFSET)
    return row["rating"]


def _role(row: dict[str, Any]) -> str:
    if row["fold"] == REPORTED_FOLD:
        return "report"
    return "calibrate" if row["fold"] == 0 and zlib.crc32(row["group"].encode()) % 2 else "train"
