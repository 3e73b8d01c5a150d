"""Who may see what in a course. Pages and the API both ask here.

Outsiders get 404, so that they cannot tell which courses exist; members get 403.
"""

from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum
from functools import wraps
from typing import Any

from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.utils import timezone
from django.utils.cache import add_never_cache_headers

from upsolve.courses.models import Course, Membership
from upsolve.students.models import Student

View = Callable[..., HttpResponse]


class Rank(IntEnum):
    STUDENT = 1
    ASSISTANT = 2
    INSTRUCTOR = 3


@dataclass(frozen=True)
class Access:
    course: Course
    rank: Rank
    own: Student | None

    @property
    def is_staff(self) -> bool:
        return self.rank >= Rank.ASSISTANT

    @property
    def is_instructor(self) -> bool:
        return self.rank >= Rank.INSTRUCTOR

    def students(self) -> QuerySet[Student]:
        """Staff reach every student of the course; a student reaches only themselves."""
        students = self.course.students.all()
        return students if self.is_staff else students.filter(pk=self.own.pk if self.own else 0)

    def student(self, **lookup: Any) -> Student:
        return get_object_or_404(self.students(), **lookup)

    def render(self, request: HttpRequest, template: str, **context: Any) -> HttpResponse:
        with timezone.override(self.course.time_zone):
            return render(request, template, {"access": self, "course": self.course, **context})


def access_to(user: Any, slug: str, needs: Rank) -> Access:
    course = get_object_or_404(Course, slug=slug)
    role = course.memberships.filter(user=user).values_list("role", flat=True).first()
    own = course.students.filter(user=user).first()
    if user.is_superuser or role == Membership.Role.INSTRUCTOR:
        rank = Rank.INSTRUCTOR
    elif role or own:
        rank = Rank.ASSISTANT if role else Rank.STUDENT
    else:
        raise Http404("No Course matches the given query.")
    if rank < needs:
        raise PermissionDenied
    return Access(course, rank, own)


def course_page(needs: Rank) -> Callable[[View], View]:
    """Hands the view an `Access` in place of the slug."""

    def decorate(view: View) -> View:
        @wraps(view)
        def checked(request: HttpRequest, slug: str, **arguments: Any) -> HttpResponse:
            response = view(request, access_to(request.user, slug, needs), **arguments)
            add_never_cache_headers(response)  # lab computers are shared
            return response

        return checked

    return decorate
