from django.db.models import Q, QuerySet

from upsolve.accounts.models import User
from upsolve.common.errors import UserError
from upsolve.courses.models import Course


def course_named(slug: str) -> Course:
    course = Course.objects.filter(slug=slug).first()
    if course is None:
        raise UserError(f"There is no course “{slug}”. `upsolve import` creates one.")
    return course


def courses_of(user: User) -> QuerySet[Course]:
    if user.is_superuser:
        return Course.objects.all()
    return Course.objects.filter(
        Q(pk__in=user.memberships.values("course"))
        | Q(pk__in=user.enrolments.filter(is_dropped=False).values("course"))
    )
