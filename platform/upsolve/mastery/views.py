from django import forms
from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from tracing.profiles import RECENT_DAYS
from upsolve.courses.access import MEMBERS, Access
from upsolve.courses.pages import chosen_students, page, page_of, show
from upsolve.mastery.attention import concerns, weekly_activity
from upsolve.mastery.heatmap import chart_of, ordered_rows, table_of, weakest_skills
from upsolve.mastery.history import end_of, grid_at
from upsolve.mastery.models import Review
from upsolve.mastery.placement import placement_of
from upsolve.mastery.selectors import grid_of

_CELLS_A_PAGE = 1200  # a browser takes long over more labelled cells
_CONCERNS_A_PAGE = 12


class HeatmapForm(forms.Form):
    q = forms.CharField(required=False)
    sort = forms.CharField(required=False)
    view = forms.CharField(required=False)
    date = forms.DateField(required=False)


@page(MEMBERS, projectable=True)
def overview(request: HttpRequest, access: Access) -> HttpResponse:
    """The course's front page, from which a student is sent on to their own."""
    course = access.course
    if not access.is_staff:
        return redirect("practice", course.slug)
    students, placement = chosen_students(request, access), placement_of(course)
    grid, found = grid_of(placement, students), concerns(course, placement, students)
    reasons = [concern.reason for concern in found]
    if wanted := request.GET.get("reason"):
        found = [concern for concern in found if concern.reason == wanted]
    steps = {
        "people": course.students.exists(),
        "problems": bool(len(placement.bank)),
        "work": course.submissions.exists(),
    }
    return show(
        request, access, "mastery/overview.html", steps=steps, is_set_up=all(steps.values()),
        student_count=len(grid.students), weakest=weakest_skills(grid),
        reasons={reason: reasons.count(reason) for reason in dict.fromkeys(reasons)},
        page=page_of(request, found, _CONCERNS_A_PAGE),
        weeks=weekly_activity(students), sources=list(course.sources.all()),
        unread=course.handles.filter(student__in=students).exclude(error="").count(),
    )  # fmt: skip


@page(projectable=True)
def heatmap(request: HttpRequest, access: Access) -> HttpResponse:
    form, students = HeatmapForm(request.GET), chosen_students(request, access)
    form.is_valid()
    search, sort, view, day = (form.cleaned_data.get(name) for name in form.fields)
    if search and not access.is_projected:
        students = students.filter(Q(key__icontains=search) | Q(name__icontains=search))
    grid = grid_of(placement_of(access.course), students, access.is_projected)
    values, view = grid.mastery, view if day and view in ("then", "change") else ""
    if day and view:
        then = grid_at(grid, students, end_of(day, access.course))
        grid, values = (then, then.mastery) if view == "then" else (grid, values - then.mastery)
    rows = ordered_rows(grid, values, sort or "")
    shown = page_of(request, rows, min(max(_CELLS_A_PAGE // len(grid.skills), 30), 80))
    chart = chart_of(grid, values, list(shown), sort == "similar") | {"is_change": view == "change"}
    as_table = "table" in request.GET
    table = table_of(chart, f"{access.course.get_absolute_url()}students/") if as_table else None
    return show(
        request, access, "mastery/heatmap.html", page=shown, chart=chart, view=view, day=day,
        table=table, as_table=as_table,
        placement=grid.placement, exact_days=RECENT_DAYS,
    )  # fmt: skip


@page(projectable=True)
def accuracy(request: HttpRequest, access: Access) -> HttpResponse:
    review = Review.objects.defer("map").filter(course=access.course).first()
    placement = placement_of(access.course)
    events = {
        "solve": f"Solving a problem {placement.solving_means}",
        "accept": "The next submission being accepted",
    }
    evaluation = (review and review.evaluation) or {}
    checks = [
        evaluation[name] | {"name": name, "event": event}
        for name, event in events.items()
        if evaluation.get(name)
    ]
    return show(
        request, access, "mastery/accuracy.html", review=review, checks=checks, placement=placement
    )
