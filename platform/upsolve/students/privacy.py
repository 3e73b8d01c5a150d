"""Hands over, or erases, everything that a course holds on one student."""

import json
from typing import Any

from axes.models import AccessAttempt
from django.contrib.admin.models import LogEntry
from django.db import transaction

from upsolve.common.locks import exclusive
from upsolve.courses.models import Course
from upsolve.courses.services import audit, mark_stale
from upsolve.imports.services import importing
from upsolve.imports.uploads import upload_discard
from upsolve.jobs.models import Job, ModelVersion
from upsolve.jobs.services import job_cancel
from upsolve.jobs.versions import versions_delete
from upsolve.mastery.history import history_chart
from upsolve.mastery.models import Review, Tracing
from upsolve.mastery.placement import placement_of
from upsolve.mastery.selectors import student_grid
from upsolve.students.models import ErasedId, Student

_SUBMISSION = (
    "problem__key",
    "submitted_at",
    "verdict",
    "score",
    "language",
    "judge",
    "judge_id",
    "is_team",
    "is_excluded",
)


def student_record(student: Student, user: Any) -> dict[str, Any]:
    placement = placement_of(student.course)
    audit(student.course, user, "export", f"Everything on student {student.pk}.")
    return {
        "course": student.course.slug,
        "student": student.key,
        "former_ids": list(map(str, student.former_ids.all())),
        "name": student.name,
        "email": student.email,
        "account": student.user and student.user.email,
        "sections": list(map(str, student.sections.all())),
        "handles": list(student.handles.values("judge", "name")),
        "notes": list(student.notes.values("written_at", "text")),
        "skipped": list(student.skips.values_list("problem__key", flat=True)),
        "submissions": list(student.submissions.order_by("id").values(*_SUBMISSION)),
        "offers": list(student.offers.values("round__key", "problem__key", "solved")),
        "mastery": student_grid(placement, student).table().to_dicts(),
        "history": history_chart(placement, student),
    }


def student_erase(student: Student, user: Any) -> None:
    """Only salted digests of their ids remain, so that no later import brings them back."""
    course, account = student.course, student.user
    others = course.handles.exclude(student=student)
    # A team's name is its other members' too.
    handles = [
        h.name
        for h in student.handles.all()
        if not others.filter(judge=h.judge, name__iexact=h.name).exists()
    ]
    identifiers = {student.key, student.email, *handles, *map(str, student.former_ids.all())} - {""}
    for job in course.jobs.filter(kind=Job.Kind.TRAIN_TRACING):
        job_cancel(job)
    with importing(course), exclusive(f"refresh-{course.pk}"), transaction.atomic():
        ErasedId.objects.bulk_create(
            ErasedId(course=course, digest=ErasedId.digest_of(course, name)) for name in identifiers
        )
        _scrub(course, identifiers | {student.name} - {""})
        LogEntry.objects.filter(
            content_type__app_label__in=["students", "practice"], object_repr__contains=str(student)
        ).delete()
        audit(course, user, "erasure", f"Student {student.pk} was erased.")
        student.delete()
        if account and not (
            account.is_staff or account.enrolments.exists() or account.memberships.exists()
        ):
            AccessAttempt.objects.filter(username=account.email).delete()
            account.delete()
        Review.objects.filter(course=course).delete()
        Tracing.objects.filter(course=course).update(survey=b"")
        versions_delete(course, ModelVersion.Model.TRACING)
        mark_stale(course)


def _scrub(course: Course, names: set[str]) -> None:
    """Any upload may hold their rows, and any undo log their old values."""

    def mentions(text: str) -> bool:
        return any(name.casefold() in text.casefold() for name in names)

    for upload in course.uploads.all():
        upload_discard(upload)
    course.imports.update(undo=None)
    for batch in course.imports.all():
        if mentions(batch.files + json.dumps(batch.report, ensure_ascii=False)):
            batch.files, batch.report = (
                "(names removed)",
                batch.report | {"names": {}, "notes": [], "left_out": []},
            )
            batch.save(update_fields=["files", "report"])
    for job in course.jobs.filter(state=Job.State.FAILED):
        if mentions(job.message):
            course.jobs.filter(pk=job.pk).update(message="(names removed)")
