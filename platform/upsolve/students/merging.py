"""Makes one student of two rows."""

from typing import Any

from django.db import transaction
from django.db.models import Exists, F, Max, OuterRef

from upsolve.common.errors import UserError
from upsolve.courses.services import audit, mark_stale
from upsolve.imports.services import importing
from upsolve.students.models import Student


def students_merge(kept: Student, other: Student, user: Any) -> None:
    course = kept.course
    if kept == other:
        raise UserError("Choose two different students.")
    if kept.user and other.user:
        raise UserError("Both have an account. Unlink one first.")
    with importing(course), transaction.atomic():
        _drop_doubles(other.submissions.exclude(judge_id=""), kept.submissions, "judge", "judge_id")
        _drop_doubles(
            other.submissions, kept.submissions, "problem", "submitted_at", "occurrence", "verdict"
        )
        _drop_doubles(other.offers, kept.offers, "round", "problem")
        _drop_doubles(other.skips, kept.skips, "problem")
        _drop_doubles(other.handles, kept.handles, "judge", "name")
        # Attempts without a time are told apart by their number alone.
        for row in (
            kept.submissions.filter(submitted_at=None)
            .values("problem")
            .annotate(last=Max("occurrence"))
        ):
            untimed = other.submissions.filter(problem=row["problem"], submitted_at=None)
            untimed.update(occurrence=F("occurrence") + row["last"] + 1)
        for name in ("submissions", "offers", "skips", "handles", "notes", "former_ids"):
            getattr(other, name).update(student=kept)
        kept.sections.add(*other.sections.all())
        for name in ("name", "email", "user"):
            setattr(kept, name, getattr(kept, name) or getattr(other, name))
        audit(course, user, "merge", f"Student {other.pk} was merged into student {kept.pk}.")
        other.delete()
        kept.save()
        kept.former_ids.create(course=course, key=other.key)
        mark_stale(course)


def _drop_doubles(rows: Any, kept: Any, *fields: str) -> None:
    rows.filter(Exists(kept.filter(**{name: OuterRef(name) for name in fields}))).delete()
