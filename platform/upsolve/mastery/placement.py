"""Where the last refresh placed each problem on the course's scale, lined up with its bank."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
import safetensors.numpy

from difficulty.problems import LOWEST_RATING
from tracing.folds import EVERYONE, FOLDS, folds_of
from tracing.profiles import margin_of, p_solve
from tracing.scale import FEW_TRIES, Curve, Scale
from upsolve.common.caching import LatestOnly
from upsolve.courses.models import Course
from upsolve.mastery.models import Tracing
from upsolve.problems.bank import Bank, bank_of, find

_DISPUTED = 1.5  # logits: 300 rating points


@dataclass(frozen=True)
class Placement:
    """Problems that no refresh has seen yet have NaN for a difficulty."""

    bank: Bank
    scale: Scale
    curves: Curve  # with slopes for each view
    difficulty: np.ndarray  # (views, problems), logits
    variance: np.ndarray
    vectors: np.ndarray
    attempted: np.ndarray  # students
    solved: np.ndarray
    misfit: np.ndarray  # logits by which results say that a problem is harder than its label
    references: dict[str, list[int]]

    @property
    def is_rated(self) -> bool:
        return self.scale is Scale.RATED

    @property
    def solving_means(self) -> str:
        return "in one sitting, if it were set" if self.is_rated else f"within {FEW_TRIES} tries"

    @cached_property
    def shown(self) -> np.ndarray:
        shown = self.scale.show(self.difficulty[EVERYONE].astype(float))
        is_rough = (self.variance[EVERYONE] > 0) & self.is_rated
        return np.where(is_rough, shown.round(-1), shown.round())

    @cached_property
    def margin(self) -> np.ndarray:
        margin = margin_of(self.variance[EVERYONE].astype(float)) * self.scale.unit
        return margin.round(-1 if self.is_rated else 0)

    @cached_property
    def source(self) -> pl.Series:
        has_results = pl.lit(pl.Series(self.attempted > 0))
        has_estimate = pl.col("estimate__rating").is_not_null()
        has_override, has_rating = (
            pl.col("rating_override").is_not_null(),
            pl.col("rating").is_not_null(),
        )
        cases = {
            "override": has_override & self.is_rated,
            "rating": has_rating & self.is_rated,
            "estimate and results": has_results & has_estimate,
            "results": has_results,
            "estimate": has_estimate | has_rating | has_override,
        }
        named = (pl.when(holds).then(pl.lit(name)) for name, holds in cases.items())
        return self.bank.rows.select(pl.coalesce(*named, pl.lit("course average"))).to_series()

    @cached_property
    def dispute(self) -> pl.Series:
        """Where results clearly disagree with a rating or an override."""
        is_disputed = (self.variance[EVERYONE] == 0) & (np.abs(self.misfit) >= _DISPUTED)
        is_disputed &= (self.misfit > 0) | (self.shown > LOWEST_RATING)  # nothing is rated lower
        words = np.where(self.misfit > 0, "harder than rated", "easier than rated")
        return pl.Series(np.where(is_disputed, words, "").tolist(), dtype=pl.String)

    @cached_property
    def table(self) -> pl.DataFrame:
        """Every problem with its one difficulty in service, and where that comes from."""
        row, column = np.nonzero(self.bank.marks)
        names = pl.Series([skill.name for skill in self.bank.skills], dtype=pl.String).gather(
            column
        )
        skills = pl.DataFrame({"row": row, "skills": names}).group_by("row").agg("skills")
        rows = self.bank.rows.with_columns(
            row=np.arange(len(self.bank)),
            difficulty=pl.Series(self.shown, nan_to_null=True).cast(pl.Int64),
            margin=pl.Series(self.margin, nan_to_null=True).cast(pl.Int64),
            source=self.source,
            dispute=self.dispute,
            attempted=self.attempted,
            solved=self.solved,
        )
        rows = rows.join(skills, on="row", how="left", maintain_order="left")
        return rows.with_columns(pl.col("skills").fill_null([]))

    def p_solve(
        self, student_keys: Iterable[str], offset: np.ndarray, variance: np.ndarray, rows: Any
    ) -> np.ndarray:
        """(students, problems). Column 0 of `offset` is the ability, whose `variance` is given."""
        view = folds_of(student_keys)
        placed = self.difficulty[:, rows][view], self.variance[:, rows][view]
        curve = self.curves.of(view[:, None])
        return p_solve(offset, variance, self.bank.shares[rows], *placed, curve)


def placement_of(course: Course) -> Placement:
    # Not `surveyed_at`, which SQLite reaches only by reading through megabytes of arrays.
    surveyed = list(Tracing.objects.filter(course=course).values_list("revision", flat=True))
    return _load(course, course.created_at, course.shared_revision, *surveyed)


@LatestOnly
def _load(course: Course, *version: Any) -> Placement:
    bank = bank_of(course)
    tracing = Tracing.objects.defer("survey").filter(course=course).first()
    if tracing is None:
        unknown, nobody = np.full((FOLDS + 1, len(bank)), np.nan), np.zeros(len(bank), int)
        curves = Curve(*np.ones((2, FOLDS + 1)))
        return Placement(
            bank, Scale.COURSE, curves, unknown, unknown, unknown.T, nobody, nobody, nobody, {}
        )
    stored = safetensors.numpy.load(bytes(tracing.problems))
    rows = find(stored["id"], bank.ids[bank.main])

    def lined_up(name: str, blank: float) -> np.ndarray:
        padding = [(0, 1)] + [(0, 0)] * (stored[name].ndim - 1)
        return np.pad(stored[name], padding, constant_values=blank)[rows]

    return Placement(
        bank,
        Scale[tracing.scale],
        Curve(*np.array(tracing.curve, np.float32)),
        np.ascontiguousarray(lined_up("difficulty", np.nan).T),
        np.ascontiguousarray(lined_up("variance", np.nan).T),
        lined_up("vectors", np.nan),
        lined_up("attempted", 0),
        lined_up("solved", 0),
        lined_up("misfit", 0),
        tracing.references,
    )
