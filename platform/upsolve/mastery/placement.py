"""Where the last refresh placed each problem on the course's scale, lined up with its bank."""

from dataclasses import dataclass
from datetime import datetime
from functools import cached_property, lru_cache

import numpy as np
import polars as pl
import safetensors.numpy

from tracing.profiles import Profile, margin_of
from tracing.scale import FEW_TRIES, Scale
from tracing.survey import EVERYONE, FOLDS, folds_of
from upsolve.courses.models import Course
from upsolve.mastery.models import Tracing
from upsolve.problems.bank import Bank, bank_of, find


@dataclass(frozen=True)
class Placement:
    """Problems that no refresh has seen yet have NaN for a difficulty."""

    bank: Bank
    scale: Scale
    slope: float
    difficulty: np.ndarray  # (views, problems), logits
    variance: np.ndarray
    vectors: np.ndarray
    attempted: np.ndarray  # students
    solved: np.ndarray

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

    def p_solve(self, student_key: str, profile: Profile) -> np.ndarray:
        view = folds_of([student_key])[0]
        return profile.p_solve(
            self.bank.shares, self.difficulty[view], self.variance[view], self.slope
        )


def placement_of(course: Course) -> Placement:
    surveyed_at = (
        Tracing.objects.filter(course=course).values_list("surveyed_at", flat=True).first()
    )
    return _load(course, course.created_at, course.shared_revision, surveyed_at)


@lru_cache(maxsize=16)
def _load(
    course: Course, created_at: datetime, revision: int, surveyed_at: datetime | None
) -> Placement:
    bank = bank_of(course)
    tracing = Tracing.objects.defer("survey", "references").filter(course=course).first()
    if tracing is None:
        unknown, nobody = np.full((FOLDS + 1, len(bank)), np.nan), np.zeros(len(bank), int)
        return Placement(bank, Scale.COURSE, 1.0, unknown, unknown, unknown.T, nobody, nobody)
    stored = safetensors.numpy.load(bytes(tracing.problems))
    rows = find(stored["id"], bank.ids[bank.main])

    def lined_up(name: str, blank: float) -> np.ndarray:
        padding = [(0, 1)] + [(0, 0)] * (stored[name].ndim - 1)
        return np.pad(stored[name], padding, constant_values=blank)[rows]

    return Placement(
        bank,
        Scale[tracing.scale],
        tracing.slope,
        np.ascontiguousarray(lined_up("difficulty", np.nan).T),
        np.ascontiguousarray(lined_up("variance", np.nan).T),
        lined_up("vectors", np.nan),
        lined_up("attempted", 0),
        lined_up("solved", 0),
    )
