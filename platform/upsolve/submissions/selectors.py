from typing import Any

import polars as pl
from django.db.models import F, QuerySet

from upsolve.common import frames
from upsolve.courses.models import Course
from upsolve.students.models import Student
from upsolve.submissions.models import Offer, Submission
from upsolve.submissions.verdicts import Outcome

_PAIR = {"student_id": pl.Int64, "problem_id": pl.Int64}


def _of(model: Any, course: Course, students: list[int] | None) -> QuerySet[Any]:
    """Students belong to one course, so naming them is enough, and uses the better index."""
    return model.objects.filter(
        **({"course": course} if students is None else {"student__in": students})
    )


def submissions_of(course: Course) -> QuerySet[Submission]:
    """Unless an import is under way, these can be counted from an index alone."""
    stored = Submission.with_unpublished.filter(course=course)
    last = stored.order_by("id").values_list("id", flat=True).last() or 0
    is_importing = course.imports.filter(is_published=False).exists()
    return course.submissions.all() if is_importing else stored.filter(id__lte=last)


def work_of(course: Course, students: list[int] | None = None) -> pl.DataFrame:
    """Every submission, in the order stored."""
    return frames.read(
        _of(Submission, course, students).order_by("id"),
        **_PAIR,
        submitted_at=frames.TIME,
        verdict=pl.String,
        score=pl.Float64,
        mode=pl.Int8,
        is_team=pl.Boolean,
        is_excluded=pl.Boolean,
    )


def offers_of(course: Course, students: list[int] | None = None) -> pl.DataFrame:
    offers = frames.read(
        _of(Offer, course, students), **_PAIR, round_id=pl.Int64, solved=pl.Boolean
    )
    rounds = frames.read(
        course.rounds.all(), id=pl.Int64, starts_at=frames.TIME, ends_at=frames.TIME
    )
    return offers.join(rounds, left_on="round_id", right_on="id", maintain_order="left")


def touched_by(course: Course, students: list[int] | None = None) -> pl.DataFrame:
    """Student and problem, and whether it was solved. Team and excluded solves count here."""
    sent = frames.read(_of(Submission, course, students), **_PAIR, outcome=pl.Int8)
    given = frames.read(
        _of(Offer, course, students).filter(solved=True), **_PAIR, solved=pl.Boolean
    )
    return pl.concat([sent.select(*_PAIR, solved=pl.col("outcome") == Outcome.SOLVED), given])


def submissions_table(course: Course) -> pl.DataFrame:
    text = dict.fromkeys(("student__key", "problem__key"), pl.String)
    rows = frames.read(
        course.submissions.order_by("id"),
        **text,
        submitted_at=frames.TIME,
        verdict=pl.String,
        score=pl.Float64,
        language=pl.String,
        judge=pl.String,
        judge_id=pl.String,
        mode=pl.Int8,
        is_team=pl.Boolean,
    )
    rows = rows.rename({"student__key": "student", "problem__key": "problem", "judge_id": "id"})
    return rows.select(
        pl.exclude("mode", "is_team"),
        during_contest=(pl.col("mode") == Submission.Mode.CONTEST).cast(pl.Int8),
        team=pl.col("is_team").cast(pl.Int8),
    )


def attempts_of(student: Student) -> QuerySet[Submission, dict[str, Any]]:
    """Latest first."""
    fields = ("id", "problem", "submitted_at", "verdict", "outcome", "is_team", "is_excluded")
    latest = student.submissions.order_by(F("submitted_at").desc(nulls_last=True), "-id")
    return latest.values(*fields, key=F("problem__key"), title=F("problem__title"))
