"""Who needs attention and why, and how busy the class has been."""

from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any

import numpy as np
import polars as pl
from django.db.models import QuerySet

from upsolve.common import frames
from upsolve.courses.models import Course
from upsolve.mastery.models import WEEK_RECORD, Mastery
from upsolve.mastery.placement import Placement
from upsolve.students.models import Student
from upsolve.students.selectors import known_until

IDLE_DAYS, STUCK_TRIES, FALL = 14, 5, 0.5  # the fall is in logits
_WEEKS_SHOWN = 20
_STEPS = {
    "stuck": "Look at the attempts together.",
    "falling": "Set a warm-up from their ladder.",
    "inactive": "Ask how they are getting on.",
    "never started": "Check their account and handle.",
}


@dataclass(frozen=True)
class Concern:
    id: int
    student: str
    name: str
    reason: str
    detail: str
    next_step: str


def concerns(course: Course, placement: Placement, students: QuerySet[Student]) -> list[Concern]:
    """Silence counts only up to a student's last good sync and the class's latest submission."""
    rows = frames.read(
        Mastery.objects.filter(student__in=students).order_by("student__key"),
        student_id=pl.Int64, student__key=pl.String, student__name=pl.String,
        submission_count=pl.Int64, last_active=pl.Float64, trend=pl.Float64,
        stuck_on=pl.Int64, stuck_tries=pl.Int64,
    ).join(known_until(course, students), on="student_id", maintain_order="left")  # fmt: skip
    latest = course.masteries.order_by("-last_active").exclude(last_active=None)
    latest_time = latest.values_list("last_active", flat=True).first() or 0
    until = pl.col("known_until").dt.epoch("s").clip(upper_bound=int(latest_time))
    stuck_on = placement.bank.rows.filter(pl.col("id").is_in(rows["stuck_on"].implode()))
    titles = dict(stuck_on.select("id", "name").rows())
    found = []
    for row in rows.with_columns(idle=(until - pl.col("last_active")) // 86400).iter_rows(
        named=True
    ):
        if why := _why(row, titles, placement.scale.unit):
            key = row["student__key"]
            found.append(
                Concern(row["student_id"], key, row["student__name"] or key, *why, _STEPS[why[0]])
            )
    return sorted(found, key=lambda concern: list(_STEPS).index(concern.reason))


def _why(row: dict[str, Any], titles: dict[int, str], unit: int) -> tuple[str, str] | None:
    if not row["submission_count"]:
        return ("never started", "No submissions so far.") if row["known_until"] else None
    if (row["idle"] or 0) >= IDLE_DAYS:
        return "inactive", f"Nothing for {row['idle']:,.0f} days."
    if row["stuck_tries"] >= STUCK_TRIES:
        return (
            "stuck",
            f"{row['stuck_tries']} failed tries at {titles.get(row['stuck_on'], 'a problem')}.",
        )
    if row["trend"] <= -FALL:
        return "falling", f"Level down {-row['trend'] * unit:.0f} in three weeks."
    return None


def weekly_activity(students: QuerySet[Student]) -> list[dict[str, Any]]:
    packed = Mastery.objects.filter(student__in=students).values_list("weeks", flat=True)
    records = np.frombuffer(b"".join(packed), WEEK_RECORD)
    if not len(records):
        return []
    last = int(records["week"].max())
    return [
        {
            "week": date(1969, 12, 29) + timedelta(weeks=week),
            "sent": int(own["sent"].sum()),
            "accepted": int(own["accepted"].sum()),
            "students": len(own),
        }
        for week in range(max(int(records["week"].min()), last - _WEEKS_SHOWN + 1), last + 1)
        for own in [records[records["week"] == week]]
    ]
