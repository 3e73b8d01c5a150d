import numpy as np
import polars as pl
from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404

from upsolve.courses.access import Access, Rank, course_page
from upsolve.mastery.models import Review
from upsolve.mastery.placement import placement_of
from upsolve.problems.bank import find
from upsolve.problems.selectors import problem_rows, similar_problems
from upsolve.problems.statements import render_statement

_ORDERS = {
    "easiest": ("difficulty", False),
    "hardest": ("difficulty", True),
    "most attempted": ("attempted", True),
    "title": ("name", False),
}


@course_page(Rank.ASSISTANT)
def bank(request: HttpRequest, access: Access) -> HttpResponse:
    placement = placement_of(access.course)
    rows = problem_rows(placement)
    if search := request.GET.get("q", "").strip().lower():
        rows = rows.filter(
            pl.any_horizontal(
                pl.col("key", "title").str.to_lowercase().str.contains(search, literal=True)
            )
        )
    if skill := request.GET.get("skill"):
        rows = rows.filter(pl.col("skills").list.contains(skill))
    column, descending = _ORDERS.get(request.GET.get("sort", ""), _ORDERS["easiest"])
    rows = rows.sort(column, descending=descending, nulls_last=True, maintain_order=True)
    page = Paginator(range(len(rows)), 50).get_page(request.GET.get("page"))
    return access.render(
        request,
        "problems/bank.html",
        page=page,
        problems=rows[list(page)].to_dicts(),
        orders=list(_ORDERS),
        placement=placement,
    )


@course_page(Rank.STUDENT)
def problem(request: HttpRequest, access: Access, problem_id: int) -> HttpResponse:
    problem = get_object_or_404(access.course.problems.select_related("estimate"), pk=problem_id)
    placement = placement_of(access.course)
    rows, row = problem_rows(placement), int(find(placement.bank.ids, np.array([problem.pk]))[0])
    if row < 0 or (not access.is_staff and (problem.is_hidden or rows["is_hidden"][row])):
        raise Http404
    return access.render(
        request,
        "problems/problem.html",
        problem=problem,
        facts=rows.row(row, named=True),
        statement=render_statement(problem.statement),
        problems=rows[similar_problems(placement, row)].to_dicts() if access.is_staff else [],
        placement=placement,
    )


@course_page(Rank.ASSISTANT)
def problem_map(request: HttpRequest, access: Access) -> HttpResponse:
    review = Review.objects.filter(course=access.course).first()
    chart = None
    if review and review.map:
        rows = problem_rows(placement_of(access.course)).join(pl.DataFrame(review.map), on="id")
        columns = ("id", "x", "y", "name", "difficulty", pl.col("skills").list.join(", "))
        chart = rows.select(columns).to_dict(as_series=False)
    return access.render(request, "problems/map.html", chart=chart, review=review)
