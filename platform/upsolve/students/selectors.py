import hashlib
from typing import Any

import polars as pl
from django.conf import settings
from django.db.models import QuerySet

from upsolve.common import frames
from upsolve.common.judges import Judge
from upsolve.courses.models import Course
from upsolve.students.models import Student


def enrolled(course: Course) -> QuerySet[Student]:
    return course.students.filter(is_dropped=False)


def pseudonym(student_id: int) -> str:
    """For the projector. It gives away neither a name nor a place in the roster."""
    digest = hashlib.sha256(f"{settings.SECRET_KEY}{student_id}".encode()).hexdigest()
    return f"Student {digest[:4].upper()}"


def known_until(course: Course, chosen: QuerySet[Student]) -> pl.DataFrame:
    """Up to when each student's submissions are all in; null if they never have been."""
    judges = course.sources.exclude(judge=Judge.DOMJUDGE).values("judge")
    handles = frames.read(
        course.handles.filter(judge__in=judges, student__in=chosen),
        student_id=pl.Int64,
        synced_at=frames.TIME,
    )
    synced = pl.col("synced_at")
    own = handles.group_by("student_id").agg(
        pl.when(~synced.has_nulls()).then(synced.min()), has_handle=True
    )
    students = frames.read(chosen, id=pl.Int64).rename({"id": "student_id"})
    everyone = pl.lit(course.synced_at, frames.TIME)
    return students.join(own, on="student_id", how="left").select(
        "student_id", known_until=pl.when("has_handle").then(synced).otherwise(everyone)
    )


def roster_table(course: Course) -> pl.DataFrame:
    """In the layout that an import reads."""
    rows: list[dict[str, Any]] = [
        {
            "student": s.key,
            "name": s.name,
            "email": s.email,
            "section": ";".join(map(str, s.sections.all())),
        }
        | {handle.judge: handle.name for handle in s.handles.all()}
        for s in enrolled(course).order_by("key").prefetch_related("sections", "handles")
    ]
    return pl.DataFrame(
        rows, dict.fromkeys(("student", "name", "email", "section", *Judge.values), pl.String)
    )
