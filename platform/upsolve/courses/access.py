"""Who may see and change what in a course. Pages and the API both ask here.

Outsiders get 404, so that they cannot tell which courses exist; members get 403.
"""

from dataclasses import dataclass
from enum import IntEnum
from typing import Any

from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import Http404
from django.shortcuts import get_object_or_404

from upsolve.common.errors import UserError
from upsolve.courses.models import Course, Membership
from upsolve.students.models import Student


class Rank(IntEnum):
    STUDENT = 1
    ASSISTANT = 2
    INSTRUCTOR = 3


@dataclass(frozen=True)
class Rule:
    """Unless a route says otherwise, staff read, instructors write, and archives do not change."""

    reads: Rank = Rank.ASSISTANT
    writes: Rank = Rank.INSTRUCTOR
    writes_archived: bool = False


STAFF = Rule()
STAFF_WRITE = Rule(writes=Rank.ASSISTANT)
MEMBERS = Rule(Rank.STUDENT)
MEMBERS_WRITE = Rule(Rank.STUDENT, Rank.STUDENT)
INSTRUCTORS = Rule(Rank.INSTRUCTOR)
EVEN_ARCHIVED = Rule(Rank.INSTRUCTOR, writes_archived=True)


@dataclass(frozen=True)
class Access:
    course: Course
    user: Any
    rank: Rank
    own: Student | None
    is_projected: bool = False  # names and hidden problems are kept off the screen

    @property
    def is_staff(self) -> bool:
        return self.rank >= Rank.ASSISTANT

    @property
    def is_instructor(self) -> bool:
        return self.rank >= Rank.INSTRUCTOR

    @property
    def may_edit(self) -> bool:
        return self.is_instructor and not (self.course.is_archived or self.is_projected)

    @property
    def sees_hidden(self) -> bool:
        return self.is_staff and not self.is_projected

    def students(self) -> QuerySet[Student]:
        """Staff reach every student of the course; a student reaches only themselves."""
        students = self.course.students.all()
        return students if self.is_staff else students.filter(pk=self.own.pk if self.own else 0)

    def student(self, **lookup: Any) -> Student:
        return get_object_or_404(self.students(), **lookup)


def access_to(user: Any, slug: str, rule: Rule, method: str | None) -> Access:
    course = get_object_or_404(Course, slug=slug)
    role = course.memberships.filter(user=user).values_list("role", flat=True).first()
    own = course.students.filter(user=user, is_dropped=False).first()
    if user.is_superuser or role == Membership.Role.INSTRUCTOR:
        rank = Rank.INSTRUCTOR
    elif role or own:
        rank = Rank.ASSISTANT if role else Rank.STUDENT
    else:
        raise Http404("No Course matches the given query.")
    is_write = method not in ("GET", "HEAD", "OPTIONS")
    if rank < (rule.writes if is_write else rule.reads):
        raise PermissionDenied
    if is_write and course.is_archived and not rule.writes_archived:
        raise UserError(f"{course} is archived. Reopen it in its settings first.")
    return Access(course, user, rank, own)
