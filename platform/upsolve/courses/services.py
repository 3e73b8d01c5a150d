import secrets
from collections.abc import Collection
from itertools import islice
from typing import Any

from django.core.exceptions import PermissionDenied, ValidationError
from django.db import transaction
from django.db.models import F
from django.utils.text import slugify

from upsolve.accounts.models import User
from upsolve.common.errors import UserError, saved
from upsolve.courses.models import Course, Membership


def course_find_or_draft(slug: str, time_zone: str | None = None) -> Course:
    """The stored course, or a valid one that has not been saved."""
    course = Course.objects.filter(slug=slug).first() or Course(slug=slug, title=slug)
    course.time_zone = time_zone or course.time_zone
    try:
        course.clean_fields()
    except ValidationError as error:
        raise UserError(f"Course “{slug}”: {error.messages[0]}") from None
    return course


def staff_add(
    course: Course, user: User, role: str = Membership.Role.INSTRUCTOR, by: Any = None
) -> None:
    if role != Membership.Role.INSTRUCTOR:
        _keep_an_instructor(course, user)
    if not course.memberships.filter(user=user, role=role).exists():
        course.memberships.update_or_create(user=user, defaults={"role": role})
        audit(course, by, "role", f"{user} became {role}.")


@transaction.atomic
def mark_stale(course: Course, only_students: Collection[int] | None = None) -> None:
    """Notes that stored mastery is out of date. A job, or the next command, refreshes it."""
    changes = {"revision": F("revision") + 1}
    if only_students is None:
        changes["shared_revision"] = changes["revision"]
    Course.objects.filter(pk=course.pk).update(**changes)
    course.refresh_from_db(fields=["revision", "shared_revision"])
    pending = iter(only_students or ())
    while batch := list(islice(pending, 500)):
        course.students.filter(pk__in=batch).update(revision=course.revision)


def audit(course: Course, user: Any, action: str, detail: str) -> None:
    course.audit.create(user=user, action=action, detail=detail)


def may_create_courses(user: User) -> bool:
    return user.is_superuser or user.memberships.filter(role=Membership.Role.INSTRUCTOR).exists()


@transaction.atomic
def course_create(user: User, title: str, slug: str = "", **fields: Any) -> Course:
    if not may_create_courses(user):
        raise PermissionDenied
    if not slug:
        slug = slugify(title)[:40] or "course"
        slug += f"-{secrets.token_hex(2)}" * Course.objects.filter(slug=slug).exists()
    course = saved(Course(title=title, slug=slug, **fields), "Another course has this slug.")
    staff_add(course, user, by=user)
    return course


def course_update(course: Course, user: Any, **fields: Any) -> Course:
    """Writes only `fields`: a whole row would turn back the revisions that a job has raised."""
    changed = {name: value for name, value in fields.items() if getattr(course, name) != value}
    if course.is_archived and changed and changed.get("is_archived", True):
        raise UserError(f"{course} is archived. Reopen it first.")
    with transaction.atomic():
        stored = Course.objects.select_for_update().get(pk=course.pk)
        vars(stored).update(changed)
        saved(stored)
        if "is_archived" in changed:
            audit(stored, user, "archive", "Archived." if stored.is_archived else "Reopened.")
        if {"levels", "time_zone"} & changed.keys():
            mark_stale(stored)
    return stored


@transaction.atomic
def staff_remove(membership: Membership, by: Any) -> None:
    _keep_an_instructor(membership.course, membership.user)
    audit(membership.course, by, "role", f"{membership.user} left the staff.")
    membership.delete()


def _keep_an_instructor(course: Course, leaving: User) -> None:
    instructors = course.memberships.filter(role=Membership.Role.INSTRUCTOR)
    if list(instructors.values_list("user", flat=True)) == [leaving.pk]:
        raise UserError("A course needs one instructor. Invite another first.")
