"""Reads stored mastery. Where a student has no evidence, mastery and level are empty."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from django.db.models import QuerySet

from tracing.profiles import Profile, margin_of
from upsolve.courses.models import Course
from upsolve.mastery.models import SKILL_RECORD
from upsolve.mastery.placement import Placement, placement_of
from upsolve.mastery.references import OVERALL
from upsolve.problems.bank import find
from upsolve.students.models import Student
from upsolve.students.selectors import enrolled, pseudonym

THIN_EVIDENCE = 3  # fewer problems than this


@dataclass(frozen=True)
class Grid:
    """Students by skills. Column 0 of each matrix is overall; the rest follow the bank's skills."""

    placement: Placement
    students: pl.DataFrame  # id, key, and the name to show
    is_traced: np.ndarray
    offset: np.ndarray  # logits; column 0 holds the ability itself
    variance: np.ndarray  # likewise
    evidence: np.ndarray
    share: np.ndarray

    @property
    def skills(self) -> list[str]:
        return [OVERALL, *(skill.name for skill in self.placement.bank.skills)]

    @property
    def mastery(self) -> np.ndarray:
        return self._with_evidence(self.share)

    @property
    def level(self) -> np.ndarray:
        return self._with_evidence(self.placement.scale.show(added_to_overall(self.offset)))

    @property
    def margin(self) -> np.ndarray:
        return self._with_evidence(
            margin_of(added_to_overall(self.variance)) * self.placement.scale.unit
        )

    def _with_evidence(self, values: np.ndarray) -> np.ndarray:
        return np.where(self.evidence > 0, values, np.nan)

    def profile(self, row: int) -> Profile:
        return Profile.of(self.offset[row], self.variance[row], self.evidence[row])

    def chances(self, problem_rows: Any, students: slice = slice(None)) -> np.ndarray:
        """`p_solve`, (students, problems); NaN where a refresh has yet to reach either."""
        own = self.students["key"][students], self.offset[students], self.variance[students, 0]
        chances = self.placement.p_solve(*own, problem_rows).astype(float)
        return np.where(self.is_traced[students, None], chances, np.nan)

    def table(self) -> pl.DataFrame:
        row, column = (index.ravel() for index in np.indices(self.evidence.shape))
        digits = 0 if self.placement.is_rated else 1
        return pl.DataFrame(
            {
                "student": self.students["key"].gather(row),
                "skill": pl.Series(self.skills).gather(column),
                "mastery": self.mastery.ravel().round(4),
                "level": self.level.ravel().round(digits),
                "evidence": self.evidence.ravel(),
                "margin": self.margin.ravel().round(digits),
            },
            nan_to_null=True,
        )


def added_to_overall(values: np.ndarray) -> np.ndarray:
    totals = values.copy()
    totals[:, 1:] += values[:, :1]
    return totals


def grid_of(placement: Placement, students: QuerySet[Student], is_anonymous: bool = False) -> Grid:
    overall = ("mastery__ability", "mastery__variance", "mastery__evidence", "mastery__overall")
    stored = list(
        students.order_by("key").values_list("id", "key", "name", "mastery__skills", *overall)
    )
    packed = [row[3] or b"" for row in stored]
    records = np.frombuffer(b"".join(packed), SKILL_RECORD)
    row = np.repeat(np.arange(len(stored)), [len(p) // SKILL_RECORD.itemsize for p in packed])
    column = find(np.array([skill.pk for skill in placement.bank.skills]), records["skill"])
    matrices = np.zeros((4, len(stored), 1 + len(placement.bank.skills)))
    # A skill that has since been deleted lands in column 0, which is then overwritten.
    for matrix, name in zip(matrices, ("offset", "variance", "evidence", "mastery"), strict=True):
        matrix[row, column + 1] = records[name]
    totals = np.array([row[4:] for row in stored], float).reshape(-1, 4)
    matrices[:, :, 0] = np.nan_to_num(totals).T
    schema = {"id": pl.Int64, "key": pl.String, "name": pl.String}
    roster = pl.DataFrame([row[:3] for row in stored], schema, orient="row")
    shown: Any = pl.col("name").replace("", None).fill_null(pl.col("key"))
    if is_anonymous:
        shown = pl.Series([pseudonym(pk) for pk in roster["id"]], dtype=pl.String)
    roster = roster.with_columns(name=shown)
    offset, variance, evidence, share = matrices
    return Grid(
        placement, roster, ~np.isnan(totals[:, 0]), offset, variance, evidence.astype(int), share
    )


def mastery_table(course: Course) -> pl.DataFrame:
    return grid_of(placement_of(course), enrolled(course)).table()


def student_grid(placement: Placement, student: Student) -> Grid:
    return grid_of(placement, Student.objects.filter(pk=student.pk))


def student_rows(grid: Grid) -> list[dict[str, Any]]:
    """For one student's grid: overall first, then each skill."""
    ids = pl.Series([None, *(skill.pk for skill in grid.placement.bank.skills)], dtype=pl.Int64)
    return (
        grid.table()
        .with_columns(is_thin=pl.col("evidence") < THIN_EVIDENCE, skill_id=ids)
        .to_dicts()
    )


def skills_seen_by_students(grid: Grid) -> list[str]:
    """A skill that only hidden problems have would give away an exam's topic."""
    bank = grid.placement.bank
    is_shown = np.append(True, bank.marks[bank.is_visible].any(0)) | grid.evidence.any(0)
    return [name for name, shown in zip(grid.skills, is_shown, strict=True) if shown]
