"""PFA (Pavlik et al. 2009) and Best-LR (Gervet et al. 2020)."""

from collections.abc import Callable

import numpy as np
import polars as pl
from scipy import sparse
from sklearn.linear_model import LogisticRegression

from benchmarks.courses import Split, accepted
from benchmarks.peers.history import earlier, skill_rows, submission_rows
from tracing.course import Course


def pfa(split: Split) -> np.ndarray:
    def design(course: Course) -> list[sparse.sparray]:
        wins, failures = pl.col("wins"), pl.col("attempts") - pl.col("wins")
        # Scaled only so that the solver converges.
        return _by_skill(course, pl.lit(1.0), wins / 100, failures / 100)

    return _regress(split, design)


def best_lr(split: Split) -> np.ndarray:
    def design(course: Course) -> list[sparse.sparray]:
        logs = pl.col("wins").log1p(), pl.col("attempts").log1p()
        rows, problems = submission_rows(course), len(course.problems.keys)
        counts = [rows.select(**earlier(*within)).select(logs) for within in ([], ["problem"])]
        return [
            sparse.eye_array(problems, format="csr")[course.submissions.problem],
            *_by_skill(course, pl.lit(1.0), *logs),
            *(sparse.csr_array(table.to_numpy()) for table in counts),
        ]

    return _regress(split, design)


def _by_skill(course: Course, *values: pl.Expr) -> list[sparse.sparray]:
    rows = skill_rows(course).with_columns(**earlier("skill"))
    cells = rows["row"].to_numpy(), rows["skill"].to_numpy()
    shape = len(course.submissions), len(course.problems.skills)
    columns = (rows.with_columns(value=value)["value"].to_numpy() for value in values)
    return [sparse.csr_array((column, cells), shape) for column in columns]


def _regress(split: Split, design: Callable[[Course], list[sparse.sparray]]) -> np.ndarray:
    train, test = (sparse.hstack(design(course), "csr") for course in (split.train, split.test))
    model = LogisticRegression(solver="newton-cg", tol=1e-5).fit(train, accepted(split.train))
    return model.predict_proba(test)[:, 1]
