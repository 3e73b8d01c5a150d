from collections.abc import Iterable
from typing import Any

from django.db import transaction

from upsolve.accounts.models import User
from upsolve.common.errors import UserError, saved
from upsolve.common.judges import Judge
from upsolve.courses.models import Course
from upsolve.courses.services import audit, mark_stale
from upsolve.students.models import ErasedId, Handle, Student


def student_link(course: Course, key: str, user: User, by: Any = None) -> None:
    """Lets `user` sign in as the student with this id, in place of anyone who could before."""
    if not (student := course.students.filter(key=key).first()):
        raise UserError(f"There is no student “{key}” in {course}.")
    if other := course.students.filter(user=user).exclude(key=key).first():
        raise UserError(f"{user} is already the student “{other.key}” in {course}.")
    course.students.filter(key=key).update(user=user)
    audit(course, by, "role", f"Student {student.pk} was linked to account {user.pk}.")


@transaction.atomic
def student_save(student: Student, sections: Iterable[str] | None = None) -> Student:
    """A changed id is remembered, so that files with the old one still match."""
    course = student.course
    former = course.students.filter(pk=student.pk).values_list("key", flat=True).first()
    if course.former_ids.filter(key=student.key).exclude(student=student.pk).exists():
        raise UserError(f"“{student.key}” was another student's id.")
    saved(student, "Another student has this id.")
    if former not in (None, student.key):
        student.former_ids.filter(key=student.key).delete()
        student.former_ids.create(course=course, key=former)
    if sections is not None:
        student.sections.set(course.sections.get_or_create(name=name[:200])[0] for name in sections)
    # Adding an erased student by hand is the one way to let their data in again.
    course.erased_ids.filter(digest=ErasedId.digest_of(course, student.key)).delete()
    if former != student.key:
        mark_stale(course, None if former else [student.pk])
    return student


@transaction.atomic
def handle_set(student: Student, judge: str, name: str, replacing: Handle | None = None) -> Handle:
    """Renaming keeps what was synced; the new name is read whole, and nothing is doubled."""
    handle = replacing or Handle(course=student.course, student=student, judge=judge)
    handle.name, handle.error, handle.tried_at, handle.is_read_whole = name.strip(), "", None, False
    if student.handles.filter(judge=judge, name__iexact=handle.name).exclude(pk=handle.pk).exists():
        raise UserError("That handle is linked already.")
    return saved(handle, "That handle is linked to another student in this course.")


def own_handle_set(student: Student, judge: str, name: str) -> Handle:
    """A student may correct a handle until it has brought work in."""
    existing = student.handles.filter(judge=judge).first()
    if judge == Judge.DOMJUDGE or (existing and student.submissions.filter(judge=judge).exists()):
        raise UserError("Ask your instructor to change this handle.")
    return handle_set(student, judge, name, existing)


@transaction.atomic
def handle_remove(handle: Handle, with_work: bool) -> None:
    """`with_work` is for a handle that was somebody else's."""
    student = handle.student
    handle.delete()
    if with_work:
        student.submissions.filter(judge=handle.judge).delete()
        student.offers.filter(problem__judge=handle.judge, round__problem_set=None).delete()
        student.handles.filter(judge=handle.judge).update(is_read_whole=False, tried_at=None)
    mark_stale(student.course)


def student_unlink(student: Student, by: Any) -> None:
    student.course.students.filter(pk=student.pk).update(user=None)
    audit(student.course, by, "role", f"Student {student.pk} was unlinked from their account.")
