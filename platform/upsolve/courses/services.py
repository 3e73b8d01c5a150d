from collections.abc import Collection
from itertools import islice

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import F

from upsolve.accounts.models import User
from upsolve.common.errors import UserError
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


def staff_add(course: Course, user: User, role: str = Membership.Role.INSTRUCTOR) -> None:
    Membership.objects.update_or_create(course=course, user=user, defaults={"role": role})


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
