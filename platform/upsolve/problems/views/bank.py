import polars as pl
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect

from upsolve.courses.access import INSTRUCTORS, MEMBERS, Access
from upsolve.courses.pages import action, back, form_page, page, page_of, show, submitted
from upsolve.estimates.models import Estimate
from upsolve.jobs.models import Job
from upsolve.mastery.models import Review
from upsolve.mastery.placement import placement_of
from upsolve.problems import selectors, services
from upsolve.problems.forms import ProblemForm
from upsolve.problems.models import Problem
from upsolve.problems.selectors import Filter, problem_rows
from upsolve.problems.statements import render_statement
from upsolve.students.selectors import enrolled


@page(projectable=True)
def bank(request: HttpRequest, access: Access) -> HttpResponse:
    placement = placement_of(access.course)
    rows = problem_rows(placement, access.sees_hidden, Filter.of(request.GET))
    shown = page_of(request, range(len(rows)), 50)
    problems = rows[list(shown)].to_dicts()
    untagged = Estimate.objects.filter(problem__in=[p["id"] for p in problems if not p["skills"]])
    suggested = dict(untagged.values_list("problem", "skills"))
    return show(
        request, access, "problems/bank.html", page=shown, placement=placement,
        problems=[problem | {"suggested": suggested.get(problem["id"])} for problem in problems],
        orders=selectors.ORDERS, kinds=list(selectors.KINDS), actions=services.BULK_ACTIONS,
    )  # fmt: skip


@action()
def bulk(request: HttpRequest, access: Access) -> HttpResponse:
    rows = problem_rows(placement_of(access.course), True, Filter.of(request.GET))
    if "all" not in request.POST:
        rows = rows.filter(pl.col("id").cast(pl.String).is_in(request.POST.getlist("problem")))
    chosen = access.course.problems.filter(pk__in=rows["id"].to_list())
    what, skill = request.POST.get("action", ""), request.POST.get("name", "")
    count = services.problems_change(access.course, chosen, what, skill)
    return back(request, f"Changed {count:,} problem{'s' * (count != 1)}.")


@page(MEMBERS, projectable=True)
def problem(request: HttpRequest, access: Access, pk: int) -> HttpResponse:
    course, placement = access.course, placement_of(access.course)
    row = selectors.row_of(placement.bank, pk, access.sees_hidden)
    problem = get_object_or_404(course.problems.select_related("estimate"), pk=pk)
    context = {
        "problem": problem,
        "facts": placement.table.row(row, named=True),
        "placement": placement,
    }
    if access.is_staff:
        ready = selectors.readiness(placement, row, enrolled(course), access.is_projected)
        context |= {
            "problems": selectors.similar_problems(placement, problem, access.sees_hidden),
            "page": page_of(request, ready, 15),
            "job": course.jobs.filter(kind=Job.Kind.ESTIMATE, target=pk).first(),
        }
    hides = not access.is_staff and access.own and access.own.hides_spoilers
    statement = render_statement(problem.statement)
    return show(
        request,
        access,
        "problems/problem.html",
        statement=statement,
        hides_spoilers=hides,
        **context,
    )


@form_page(INSTRUCTORS)
def edit(request: HttpRequest, access: Access, pk: int | None = None) -> HttpResponse:
    problem = Problem(course=access.course, is_hidden=True)
    if pk is not None:
        problem = get_object_or_404(access.course.problems.all(), pk=pk)
    form = ProblemForm(request.POST or None, problem)
    if submitted(
        form,
        lambda: services.problem_save(form.save(), access.user, form.cleaned_data["skill_names"]),
    ):
        return redirect("problem", access.course.slug, problem.pk)
    return show(request, access, "problems/edit.html", form=form, pk=pk)


@action()
def delete(request: HttpRequest, access: Access, pk: int) -> HttpResponse:
    services.problem_delete(get_object_or_404(access.course.problems.all(), pk=pk))
    return redirect("problems", access.course.slug)


@page(projectable=True)
def problem_map(request: HttpRequest, access: Access) -> HttpResponse:
    review = Review.objects.filter(course=access.course).first()
    chart = None
    if review and review.map:
        rows = problem_rows(placement_of(access.course), access.sees_hidden)
        columns = ("id", "x", "y", "name", "difficulty", pl.col("skills").list.join(", "))
        chart = (
            rows.join(pl.DataFrame(review.map), on="id").select(columns).to_dict(as_series=False)
        )
    return show(request, access, "problems/map.html", chart=chart, review=review)
