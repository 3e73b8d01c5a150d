"""Invitations: links that work once, handed over by the instructor or sent by e-mail."""

import logging
import secrets
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.core.mail import send_mass_mail
from django.db import transaction
from django.urls import reverse
from django.utils import timezone

from upsolve.accounts.models import ApiToken, User
from upsolve.common.errors import UserError
from upsolve.courses.models import Course, Invitation, Membership
from upsolve.courses.services import audit, staff_add
from upsolve.students.models import Student
from upsolve.students.services import student_link

logger = logging.getLogger(__name__)
LIFE = timedelta(days=14)


@dataclass(frozen=True)
class Link:
    who: str
    email: str
    url: str


@dataclass(frozen=True)
class Sent:
    links: list[Link]
    outcome: str


@transaction.atomic
def _issue(course: Course, absolute: Callable[[str], str], who: str, **fields: Any) -> Link:
    secret = secrets.token_urlsafe(24)
    course.invitations.filter(expires_at__lt=timezone.now()).delete()
    course.invitations.create(
        digest=ApiToken.digest_of(secret), expires_at=timezone.now() + LIFE, **fields
    )
    return Link(who, fields["email"], absolute(reverse("join", args=[secret])))


def invite_staff(
    course: Course, by: Any, absolute: Callable[[str], str], role: str, email: str = ""
) -> Sent:
    label = Membership.Role(role).label
    audit(course, by, "role", f"Invited {email or 'the holder of a link'} as {label.lower()}.")
    return _mail(course, [_issue(course, absolute, label, role=role, email=email.lower())])


def invite_students(
    course: Course, absolute: Callable[[str], str], students: Iterable[Student]
) -> Sent:
    with transaction.atomic():
        links = [
            _issue(course, absolute, str(s), student=s, email=s.email.lower()) for s in students
        ]
    return _mail(course, links)


def _mail(course: Course, links: list[Link]) -> Sent:
    if not settings.MAILERS:
        return Sent(links, "This site sends no e-mail, so pass each link on yourself.")
    subject = " ".join(f"Join {course} on Upsolve".split())
    body = "You are invited to {}. This link works once, for {} days:\n\n{}\n"
    letters = [
        (subject, body.format(course, LIFE.days, k.url), None, [k.email]) for k in links if k.email
    ]
    try:
        return Sent(links, f"{send_mass_mail(letters)} of {len(links)} were sent by e-mail.")
    except (OSError, ValueError) as error:
        logger.warning("Invitations could not be sent: %s", type(error).__name__)
        return Sent(links, "The mail server failed, so pass each link on yourself.")


def invitation_find(secret: str) -> Invitation | None:
    open_ones = Invitation.objects.filter(expires_at__gt=timezone.now(), course__is_archived=False)
    return open_ones.filter(digest=ApiToken.digest_of(secret)).first()


@transaction.atomic
def invitation_accept(invitation: Invitation, user: User) -> None:
    course = invitation.course
    if not course.invitations.filter(pk=invitation.pk).delete()[0]:
        raise UserError("This invitation has been used.")
    if invitation.student:
        if course.memberships.filter(user=user).exists():
            raise UserError("This link is for a student, and you are on the course's staff.")
        course.invitations.filter(student=invitation.student).delete()
        student_link(course, invitation.student.key, user, by=user)
    elif not course.memberships.filter(user=user, role=Membership.Role.INSTRUCTOR).exists():
        staff_add(course, user, invitation.role, by=user)
