"""Reads the public submission logs into the tracer's arrays, by the benchmark protocol."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from tracing.course import Course, Offers, Problems, Submissions, Verdict
from upsolve.submissions.verdicts import read_verdict


@dataclass(frozen=True)
class Split:
    train: Course
    test: Course
    test_ratings: np.ndarray  # the judge's rating of each test student, or NaN


def load(folder: Path, tuning: bool = False) -> Split:
    """With `tuning`, every fifth training student stands in for the test students."""
    students = pl.read_csv(folder / "students.csv", infer_schema=False)
    course = whole(folder)
    train = np.flatnonzero(students["split"] == "train")
    test = np.flatnonzero(students["split"] == "test")
    if tuning:
        train, test = np.setdiff1d(train, train[::5]), train[::5]
    return Split(course.only(train), course.only(test), _numbers(students, "rating")[test])


def accepted(course: Course) -> np.ndarray:
    return course.submissions.verdict == Verdict.ACCEPTED


def _numbers(table: pl.DataFrame, name: str) -> np.ndarray:
    if name not in table.columns:
        return np.full(len(table), np.nan)
    if name.endswith("_at"):
        return table[name].str.to_datetime(time_zone="UTC").dt.epoch("s").cast(float).to_numpy()
    return table[name].cast(float).to_numpy()


def whole(folder: Path) -> Course:
    students = pl.read_csv(folder / "students.csv", infer_schema=False)["student"].to_list()
    problems = pl.read_csv(folder / "problems.csv", infer_schema=False)
    keys = problems["problem"].to_list()
    tags = [set((cell or "").split(";")) - {"", "*special"} for cell in problems["skills"]]
    skills = sorted(set().union(*tags))
    marks = np.array([[skill in own for skill in skills] for own in tags])

    def indices(table: pl.DataFrame) -> list[np.ndarray]:
        return [
            table[column].cast(pl.Enum(names)).to_physical().cast(int).to_numpy()
            for column, names in (("student", students), ("problem", keys))
        ]

    rows = pl.read_csv(folder / "submissions.csv.gz", infer_schema=False)
    kinds = {raw: read_verdict(raw).evidence for raw in rows["verdict"].unique()}
    rows = rows.with_columns(pl.col("verdict").replace_strict(kinds, return_dtype=pl.Int8))
    rows = rows.filter(rows["verdict"].is_not_null().to_numpy() & (_numbers(rows, "team") != 1))
    student, problem = indices(rows)
    submissions = Submissions(
        student,
        problem,
        rows["verdict"].to_numpy(),
        _numbers(rows, "score") / np.nan_to_num(_numbers(problems, "max_score"), nan=1)[problem],
        _numbers(rows, "submitted_at"),
        _numbers(rows, "during_contest") == 1,
    )
    offers = Offers()
    if (folder / "rounds.csv.gz").exists():
        rows = pl.read_csv(folder / "rounds.csv.gz", infer_schema=False)
        student, problem = indices(rows)
        starts, ends = _numbers(rows, "starts_at"), _numbers(rows, "ends_at")
        offers = Offers(student, problem, starts, ends, _numbers(rows, "solved") == 1)
    unknown = np.full(len(keys), np.nan)
    bank = Problems(keys, skills, marks, _numbers(problems, "rating"), unknown)
    return Course(students, bank, submissions, offers)
