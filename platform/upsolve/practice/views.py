from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404

from upsolve.common.judges import Judge
from upsolve.courses.access import MEMBERS, MEMBERS_WRITE, Access
from upsolve.courses.pages import action, back, page, show, valid
from upsolve.mastery.history import growth_rows
from upsolve.mastery.placement import placement_of
from upsolve.practice.ladder import PACES
from upsolve.practice.selectors import Wish, plan_for
from upsolve.practice.services import problem_skip
from upsolve.sets.selectors import assigned_sets
from upsolve.students.forms import HandleForm
from upsolve.students.models import Student
from upsolve.students.services import own_handle_set


def _own(access: Access) -> Student:
    if access.own is None:
        raise Http404
    return access.own


@page(MEMBERS)
def practice(request: HttpRequest, access: Access) -> HttpResponse:
    return _practice(request, access, _own(access))


@page()
def view_as(request: HttpRequest, access: Access, pk: int) -> HttpResponse:
    return _practice(request, access, access.student(pk=pk))


def _practice(request: HttpRequest, access: Access, student: Student) -> HttpResponse:
    placement, wish = placement_of(access.course), Wish.of(request.GET)
    bank = placement.bank
    on_offer = bank.marks[bank.is_recommendable].any(0)
    return show(
        request, access, "practice/practice.html", student=student, placement=placement, wish=wish,
        plan=plan_for(placement, student, wish), rows=growth_rows(placement, student), paces=PACES,
        sets=assigned_sets(placement, student),
        may_act=student == access.own and not access.course.is_archived,
        skills=[skill for skill, is_on in zip(bank.skills, on_offer, strict=True) if is_on],
        judges=[choice for choice in Judge.choices if choice[0] != Judge.DOMJUDGE],
    )  # fmt: skip


@action(MEMBERS_WRITE)
def skip(request: HttpRequest, access: Access, pk: int) -> HttpResponse:
    problem_skip(_own(access), get_object_or_404(access.course.problems.all(), pk=pk))
    return back(request)


@action(MEMBERS_WRITE)
def unskip(request: HttpRequest, access: Access) -> HttpResponse:
    _own(access).skips.all().delete()
    return back(request)


@action(MEMBERS_WRITE)
def spoilers(request: HttpRequest, access: Access) -> HttpResponse:
    Student.objects.filter(pk=_own(access).pk).update(hides_spoilers="hide" in request.POST)
    return back(request)


@action(MEMBERS_WRITE)
def link_handle(request: HttpRequest, access: Access) -> HttpResponse:
    return back(
        request, f"Linked {own_handle_set(_own(access), **valid(HandleForm(request.POST)))}."
    )
