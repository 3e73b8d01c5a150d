from typing import Any

from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from upsolve.courses import services
from upsolve.courses.access import EVEN_ARCHIVED, INSTRUCTORS, Access, Rank, Rule
from upsolve.courses.copying import course_copy
from upsolve.courses.exports import EXPORTS, download
from upsolve.courses.forms import CourseForm, SettingsForm, StaffInvitationForm
from upsolve.courses.invitations import invite_staff
from upsolve.courses.pages import (
    PROJECTOR,
    action,
    back,
    form_page,
    page,
    page_of,
    show,
    submitted,
    valid,
)
from upsolve.courses.selectors import courses_of


def home(request: Any) -> HttpResponse:
    courses, may_create = list(courses_of(request.user)), services.may_create_courses(request.user)
    if len(courses) == 1 and "all" not in request.GET:
        return redirect(courses[0])
    return render(request, "courses/home.html", {"courses": courses, "may_create": may_create})


def create(request: Any) -> HttpResponse:
    if not services.may_create_courses(request.user):
        raise PermissionDenied
    form = CourseForm(request.POST or None)
    if course := submitted(form, lambda: services.course_create(request.user, **form.cleaned_data)):
        return redirect(course)
    return render(request, "courses/create.html", {"form": form})


@page()
def export(request: HttpRequest, access: Access, what: str) -> HttpResponse:
    if what not in EXPORTS:
        raise Http404
    return download(access.course, access.user, what)


@form_page(INSTRUCTORS)
def settings(request: HttpRequest, access: Access) -> HttpResponse:
    course = access.course
    form = SettingsForm(request.POST or None, initial=vars(course))
    if submitted(form, lambda: services.course_update(course, access.user, **form.cleaned_data)):
        return back(request, "Saved.")
    return show(
        request, access, "courses/settings.html", form=form, invitation=StaffInvitationForm(),
        staff=course.memberships.select_related("user").order_by("-role", "user__email"),
        open_invitations=course.invitations.count(),
        page=page_of(request, course.audit.select_related("user"), 20),
    )  # fmt: skip


@action(EVEN_ARCHIVED)
def archive(request: HttpRequest, access: Access) -> HttpResponse:
    services.course_update(access.course, access.user, is_archived="reopen" not in request.POST)
    return back(request)


@action(EVEN_ARCHIVED)
def copy(request: HttpRequest, access: Access) -> HttpResponse:
    course = course_copy(access.course, access.user, request.POST.get("title", "").strip())
    messages.success(request, "Copied, with its problems, skills, sets and staff, and no students.")
    return redirect(course)


@action()
def invite(request: HttpRequest, access: Access) -> HttpResponse:
    fields = valid(StaffInvitationForm(request.POST))
    sent = invite_staff(access.course, access.user, request.build_absolute_uri, **fields)
    return show(request, access, "courses/invited.html", sent=sent)


@action()
def revoke_invitations(request: HttpRequest, access: Access) -> HttpResponse:
    access.course.invitations.all().delete()
    return back(request, "No earlier link works now.")


@action(EVEN_ARCHIVED)
def remove_staff(request: HttpRequest, access: Access, pk: int) -> HttpResponse:
    membership = get_object_or_404(access.course.memberships.all(), pk=pk)
    services.staff_remove(membership, access.user)
    return redirect("home") if membership.user == access.user else back(request)


@action(Rule(writes=Rank.ASSISTANT, writes_archived=True), projectable=True)
def projector(request: HttpRequest, access: Access) -> HttpResponse:
    if not request.session.pop(PROJECTOR, False):
        request.session[PROJECTOR] = True
    return back(request)
