"""Bayesian knowledge tracing by pyBKT, which needs older libraries and so runs apart.

PYBKT_PYTHON names the Python of its environment. A submission's chance is the mean over its skills.
"""

import os
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

from benchmarks.courses import Split, accepted
from benchmarks.peers.history import skill_rows

_MOST_STUDENTS_TO_FIT = 100  # it has five parameters a skill, and fits slowly


def bkt(split: Split, forgets: bool) -> np.ndarray:
    if not (python := os.environ.get("PYBKT_PYTHON")):
        raise ModuleNotFoundError("PYBKT_PYTHON is not set")
    train = skill_rows(split.train).filter(pl.col("student") < _MOST_STUDENTS_TO_FIT)
    test = skill_rows(split.test).filter(pl.col("skill").is_in(train["skill"].implode()))
    names = {"row": "order_id", "student": "user_id", "skill": "skill_name", "accepted": "correct"}
    with TemporaryDirectory() as folder:
        for name, rows in (("train", train), ("test", test)):
            rows.select(*names).rename(names).write_csv(Path(folder, f"{name}.csv"))
        script = Path(__file__).with_name("bkt_process.py")
        subprocess.run([python, "-P", script, folder, *["--forgets"] * forgets], check=True)
        answers = pl.read_csv(Path(folder, "chances.csv")).drop_nulls()
    means = answers.group_by("order_id").mean()
    chances = np.full(len(split.test.submissions), accepted(split.train).mean())
    chances[means["order_id"].to_numpy()] = means["correct_predictions"].to_numpy()
    return chances
