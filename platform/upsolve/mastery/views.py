from django.core.paginator import Paginator
from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from upsolve.courses.access import Access, Rank, course_page
from upsolve.mastery.heatmap import chart_of, ordered_rows, weakest_skills
from upsolve.mastery.models import Review
from upsolve.mastery.placement import placement_of
from upsolve.mastery.selectors import grid_of

_STUDENTS_A_PAGE = 80


@course_page(Rank.STUDENT)
def heatmap(request: HttpRequest, access: Access) -> HttpResponse:
    """The course's front page, from which a student is sent on to their own."""
    course = access.course
    if not access.is_staff:
        return redirect("practice", course.slug)
    students = course.students.all()
    if search := request.GET.get("q", "").replace("\0", "").strip():
        students = students.filter(Q(key__icontains=search) | Q(name__icontains=search))
    sections = list(course.sections.all())
    if section := next((s for s in sections if str(s.pk) == request.GET.get("section")), None):
        students = students.filter(sections=section)
    grid = grid_of(placement_of(course), students)
    rows = ordered_rows(grid, request.GET.get("sort", ""))
    page = Paginator(rows, _STUDENTS_A_PAGE).get_page(request.GET.get("page"))
    chart = chart_of(course, grid, list(page))
    return access.render(
        request,
        "mastery/heatmap.html",
        page=page,
        chart=chart,
        table=zip(
            chart["names"],
            chart["urls"],
            map(zip, chart["mastery"], chart["evidence"]),
            strict=True,
        ),
        as_table="table" in request.GET,
        sections=sections,
        placement=grid.placement,
        weakest=weakest_skills(grid),
        not_started=int((grid.is_traced & (grid.evidence[:, 0] == 0)).sum()),
        is_filtered=bool(search or section),
    )


@course_page(Rank.ASSISTANT)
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
    return access.render(
        request, "mastery/accuracy.html", review=review, checks=checks, placement=placement
    )
