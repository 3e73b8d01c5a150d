from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST

from upsolve.courses.access import Access, Rank, course_page
from upsolve.mastery.placement import placement_of
from upsolve.mastery.selectors import student_rows
from upsolve.practice.selectors import plan_for
from upsolve.students.models import Student


def _own(access: Access) -> Student:
    if access.own is None:
        raise Http404
    return access.own


@course_page(Rank.STUDENT)
def practice(request: HttpRequest, access: Access) -> HttpResponse:
    student, placement = _own(access), placement_of(access.course)
    return access.render(
        request,
        "practice/practice.html",
        student=student,
        placement=placement,
        plan=plan_for(placement, student),
        rows=student_rows(placement, student),
    )


@course_page(Rank.STUDENT)
@require_POST
def skip(request: HttpRequest, access: Access, problem_id: int) -> HttpResponse:
    problem = get_object_or_404(access.course.problems.filter(is_hidden=False), pk=problem_id)
    _own(access).skips.get_or_create(problem=problem)
    return redirect("practice", access.course.slug)


@course_page(Rank.STUDENT)
@require_POST
def unskip(request: HttpRequest, access: Access) -> HttpResponse:
    _own(access).skips.all().delete()
    return redirect("practice", access.course.slug)
