"""Reads students' stored histories: levels over time, and the grid as it stood on a date."""

from dataclasses import replace
from datetime import date, datetime, timedelta
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np
import polars as pl
import safetensors.numpy
from django.db.models import QuerySet
from django.utils import timezone

from tracing.folds import EVERYONE
from tracing.profiles import mastery
from upsolve.courses.models import Course
from upsolve.mastery.models import Mastery
from upsolve.mastery.placement import Placement
from upsolve.mastery.references import OVERALL, reference_difficulties
from upsolve.mastery.selectors import (
    Grid,
    added_to_overall,
    grid_of,
    skills_seen_by_students,
    student_rows,
)
from upsolve.problems.bank import find
from upsolve.students.models import Student

GROWTH_PERIOD = timedelta(weeks=4)


def end_of(day: date, course: Course) -> float:
    after = min(max(day, date(1971, 1, 1)), date(2200, 1, 1)) + timedelta(days=1)
    return datetime(
        after.year, after.month, after.day, tzinfo=ZoneInfo(course.time_zone)
    ).timestamp()


def grid_at(grid: Grid, students: QuerySet[Student], time: float) -> Grid:
    """From each student's last stored moment before `time`, against today's reference problems."""
    placement, rows = grid.placement, {pk: row for row, pk in enumerate(grid.students["id"])}
    offset, evidence = np.zeros_like(grid.offset), np.zeros_like(grid.evidence)
    variance, skills = np.zeros(len(rows)), np.array([s.pk for s in placement.bank.skills])
    stored_rows = Mastery.objects.filter(student__in=students).values_list("student", "history")
    columns: dict[bytes, tuple[np.ndarray, np.ndarray]] = {}  # by the skills that were traced
    for student, packed in stored_rows.iterator(100):
        history = safetensors.numpy.load(bytes(packed))
        if (moment := history["time"].searchsorted(time) - 1) >= 0 and student in rows:
            traced = history["skill"].tobytes()
            if traced not in columns:
                stored = np.append([0], find(history["skill"], skills) + 1)
                columns[traced] = stored, np.append(True, stored[1:] > 0)
            row, (stored, is_known) = rows[student], columns[traced]
            offset[row] = history["offsets"][moment][stored] * is_known
            evidence[row] = history["evidence"][moment][stored] * is_known
            variance[row] = history["variance"][moment]
    sets = reference_difficulties(
        placement.bank, placement.difficulty[EVERYONE], placement.references
    )
    levels = added_to_overall(offset).T
    share = [
        mastery(level, variance, own, placement.curves.of(EVERYONE))
        for level, own in zip(levels, sets, strict=True)
    ]
    unknown = np.full_like(offset, np.nan)
    return replace(
        grid, offset=offset, variance=unknown, evidence=evidence, share=np.column_stack(share)
    )


def history_chart(placement: Placement, student: Student) -> dict[str, Any] | None:
    packed = Mastery.objects.filter(student=student).values_list("history", flat=True).first()
    history = safetensors.numpy.load(bytes(packed)) if packed else None
    if history is None or len(history["time"]) < 2:
        return None
    names = {skill.pk: skill.name for skill in placement.bank.skills}
    levels = placement.scale.show(added_to_overall(history["offsets"].astype(float)))
    levels = np.where(history["evidence"] > 0, levels.round(0 if placement.is_rated else 1), np.nan)
    is_timed = bool(np.isfinite(history["time"]).all())
    lines = zip([OVERALL, *map(names.get, history["skill"])], levels.T, strict=True)
    return {
        "is_timed": is_timed,
        "x": (history["time"] * 1000 if is_timed else history["step"]).tolist(),
        "lines": [
            {"name": name, "y": pl.Series(values, nan_to_null=True).to_list()}
            for name, values in lines
            if name and not np.isnan(values).all()
        ],
    }


def growth_rows(placement: Placement, student: Student) -> list[dict[str, Any]]:
    """What a student sees: mastery, with its gain over four weeks."""
    own = Student.objects.filter(pk=student.pk)
    now = grid_of(placement, own)
    then = grid_at(now, own, (timezone.now() - GROWTH_PERIOD).timestamp())
    gains = np.nan_to_num(100 * (now.mastery - then.mastery)[0]).round().astype(int).tolist()
    rows, shown = zip(student_rows(now), gains, strict=True), skills_seen_by_students(now)
    return [row | {"gain": gain} for row, gain in rows if row["skill"] in shown]
