"""Reads stored mastery. Where a student has no evidence, mastery and level are empty."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
import safetensors.numpy
from django.db.models import QuerySet

from tracing.profiles import Profile, margin_of
from upsolve.courses.models import Course
from upsolve.mastery.models import SKILL_RECORD, Mastery
from upsolve.mastery.placement import Placement, placement_of
from upsolve.mastery.references import OVERALL
from upsolve.problems.bank import find
from upsolve.students.models import Student

THIN_EVIDENCE = 3  # fewer problems than this


@dataclass(frozen=True)
class Grid:
    """Students by skills. Column 0 of each matrix is overall; the rest follow the bank's skills."""

    placement: Placement
    students: pl.DataFrame  # id, key, name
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
        return self._with_evidence(self.placement.scale.show(_added_to_overall(self.offset)))

    @property
    def margin(self) -> np.ndarray:
        return self._with_evidence(
            margin_of(_added_to_overall(self.variance)) * self.placement.scale.unit
        )

    def _with_evidence(self, values: np.ndarray) -> np.ndarray:
        return np.where(self.evidence > 0, values, np.nan)

    def profile(self, row: int) -> Profile:
        offset, variance, evidence = self.offset[row], self.variance[row], self.evidence[row]
        return Profile(offset[0], variance[0], evidence[0], offset[1:], variance[1:], evidence[1:])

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


def _added_to_overall(values: np.ndarray) -> np.ndarray:
    return np.column_stack([values[:, 0], values[:, :1] + values[:, 1:]])


def grid_of(placement: Placement, students: QuerySet[Student]) -> Grid:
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
    offset, variance, evidence, share = matrices
    return Grid(
        placement, roster, ~np.isnan(totals[:, 0]), offset, variance, evidence.astype(int), share
    )


def mastery_table(course: Course) -> pl.DataFrame:
    return grid_of(placement_of(course), course.students.all()).table()


def student_rows(placement: Placement, student: Student) -> list[dict[str, Any]]:
    """Overall first, then each skill."""
    table = grid_of(placement, Student.objects.filter(pk=student.pk)).table()
    return table.with_columns(is_thin=pl.col("evidence") < THIN_EVIDENCE).to_dicts()


def history_chart(placement: Placement, student: Student) -> dict[str, Any] | None:
    packed = Mastery.objects.filter(student=student).values_list("history", flat=True).first()
    history = safetensors.numpy.load(bytes(packed)) if packed else None
    if history is None or len(history["time"]) < 2:
        return None
    names = {skill.pk: skill.name for skill in placement.bank.skills}
    levels = placement.scale.show(history["levels"].astype(float)).round(
        0 if placement.is_rated else 1
    )
    is_timed = bool(np.isfinite(history["time"]).all())
    return {
        "is_timed": is_timed,
        "x": (history["time"] * 1000 if is_timed else history["step"]).tolist(),
        "lines": [
            {"name": name, "y": pl.Series(values, nan_to_null=True).to_list()}
            for name, values in zip(
                [OVERALL, *map(names.get, history["skill"])], levels.T, strict=True
            )
            if name and not np.isnan(values).all()
        ],
    }
