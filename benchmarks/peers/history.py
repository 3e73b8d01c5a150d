"""Counts of a student's earlier submissions, which the linear and tree peers are built on."""

import numpy as np
import polars as pl

from tracing.course import Course, Verdict


def submission_rows(course: Course) -> pl.DataFrame:
    """The public logs are already in each student's order."""
    sent = course.submissions
    return pl.DataFrame(
        {
            "student": sent.student,
            "problem": sent.problem,
            "verdict": sent.verdict,
            "accepted": (sent.verdict == Verdict.ACCEPTED).astype(np.int32),
        }
    ).with_row_index("row")


def skill_rows(course: Course) -> pl.DataFrame:
    """A row for each skill of each submission."""
    problem, skill = np.nonzero(course.problems.marks)
    pairs = pl.DataFrame({"problem": problem, "skill": skill})
    return submission_rows(course).join(pairs, on="problem", maintain_order="left")


def earlier(*within: str) -> dict[str, pl.Expr]:
    """The student's earlier successes and attempts, among rows that agree in `within`."""
    group = ["student", *within]
    return {
        "wins": (pl.col("accepted").cum_sum() - pl.col("accepted")).over(group),
        "attempts": pl.int_range(pl.len()).over(group),
    }
