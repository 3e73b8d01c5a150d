from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from django.db.models import QuerySet
from django.http import Http404

from upsolve.courses.models import Course
from upsolve.mastery.placement import Placement, placement_of
from upsolve.mastery.selectors import grid_of
from upsolve.problems.bank import Bank, find
from upsolve.problems.models import Problem
from upsolve.students.models import Student
from upsolve.submissions.models import Submission
from upsolve.submissions.verdicts import Outcome

ORDERS = {
    "easiest": ("difficulty", False),
    "hardest": ("difficulty", True),
    "most attempted": ("attempted", True),
    "newest": ("id", True),
    "title": ("name", False),
}
KINDS = {
    "hidden": pl.col("is_hidden"),
    "visible": ~pl.col("is_hidden"),
    "untagged": pl.col("skills").list.len() == 0,
    "results disagree": pl.col("dispute") != "",
}
READY = 0.4, 0.8  # the chances between which a problem is worth setting


@dataclass(frozen=True)
class Filter:
    q: str = ""
    skill: str = ""
    only: str = ""
    sort: str = ""

    @classmethod
    def of(cls, query: Any) -> Filter:
        return cls(**{name: query.get(name, "").strip() for name in vars(cls())})


def row_of(bank: Bank, problem_id: int, sees_hidden: bool) -> int:
    row = int(find(bank.ids, np.array([min(problem_id, 2**62)]))[0])
    if row < 0 or (bank.rows["is_hidden"][row] and not sees_hidden):
        raise Http404
    return row


def problem_rows(
    placement: Placement, sees_hidden: bool = True, chosen: Filter = Filter()
) -> pl.DataFrame:
    rows = placement.table.filter(KINDS.get(chosen.only, True), ~pl.col("is_hidden") | sees_hidden)
    if chosen.q:
        names = pl.col("key", "title").str.to_lowercase()
        rows = rows.filter(pl.any_horizontal(names.str.contains(chosen.q.lower(), literal=True)))
    if chosen.skill:
        rows = rows.filter(pl.col("skills").list.contains(chosen.skill))
    column, descending = ORDERS.get(chosen.sort, ORDERS["easiest"])
    return rows.sort(column, descending=descending, nulls_last=True, maintain_order=True)


def similar_problems(
    placement: Placement, problem: Problem, sees_hidden: bool
) -> list[dict[str, Any]]:
    """By problem vector once students have tried it, and by its statement until then."""
    bank, row = placement.bank, row_of(placement.bank, problem.pk, sees_hidden)
    by_statement = problem.estimate.similar if hasattr(problem, "estimate") else []
    is_other = (bank.is_main if sees_hidden else bank.is_visible) & (bank.main != bank.main[row])
    rows = bank.main_rows(np.array(by_statement, int))
    if placement.attempted[row] or not len(rows):
        distance = np.linalg.norm(placement.vectors - placement.vectors[row], axis=1)
        rows = np.argsort(distance, kind="stable")[: np.count_nonzero(~np.isnan(distance))]
    return placement.table[rows[(rows >= 0) & is_other[rows]][:5]].to_dicts()


def readiness(
    placement: Placement, row: int, students: QuerySet[Student], is_anonymous: bool
) -> list[dict[str, Any]]:
    """Students who have not solved it and stand a fair chance, likeliest first."""
    bank = placement.bank
    twins = bank.ids[bank.main == bank.main[row]].tolist()
    solvers = Submission.objects.filter(problem__in=twins, outcome=Outcome.SOLVED).values("student")
    grid = grid_of(placement, students.exclude(pk__in=solvers), is_anonymous)
    rows = grid.students.with_columns(
        p_solve=grid.chances([row])[:, 0], evidence=grid.evidence[:, 0]
    )
    ready = rows.filter(pl.col("p_solve").is_between(*READY), pl.col("evidence") > 0)
    return ready.sort("p_solve", descending=True).to_dicts()


def problems_table(course: Course) -> pl.DataFrame:
    return placement_of(course).table.select(
        pl.col("key").alias("problem"),
        "title",
        pl.col("skills").list.join(";"),
        pl.col("rating").cast(pl.Int64),
        "difficulty",
        "source",
        "dispute",
        "attempted",
        "solved",
        "max_score",
        "url",
        hidden=pl.col("is_hidden").cast(pl.Int8),
    )
