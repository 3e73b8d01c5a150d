"""One student's pages, for the staff."""

from datetime import UTC, datetime

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404

from upsolve.courses.access import STAFF_WRITE, Access
from upsolve.courses.pages import action, back, number_in, page, page_of, show, valid
from upsolve.mastery.attention import concerns
from upsolve.mastery.history import history_chart
from upsolve.mastery.placement import placement_of
from upsolve.mastery.selectors import student_grid, student_rows
from upsolve.practice.selectors import plan_for
from upsolve.students.forms import NoteForm
from upsolve.students.selectors import pseudonym
from upsolve.submissions.selectors import attempts_of
from upsolve.submissions.services import submission_exclude


@page()
def student(request: HttpRequest, access: Access, pk: int) -> HttpResponse:
    student, placement = access.student(pk=pk), placement_of(access.course)
    points = []
    if chart := history_chart(placement, student):
        moments = (
            datetime.fromtimestamp(x / 1000, UTC) if chart["is_timed"] else x for x in chart["x"]
        )
        points = list(zip(moments, chart["lines"][0]["y"], strict=True)) if chart["lines"] else []
    return show(
        request, access, "students/student.html", student=student, placement=placement,
        rows=student_rows(student_grid(placement, student)), chart=chart, points=points,
        plan=plan_for(placement, student), attempts=attempts_of(student)[:10],
        concerns=concerns(access.course, placement, access.students().filter(pk=pk)),
        notes=student.notes.select_related("author"),
    )  # fmt: skip


@page(projectable=True)
def attempts(request: HttpRequest, access: Access, pk: int) -> HttpResponse:
    """What is behind one cell of the heatmap."""
    student, bank = access.student(pk=pk), placement_of(access.course).bank
    skill = access.course.skills.filter(pk=number_in(request.GET, "skill")).first()
    is_shown = ~bank.rows["is_hidden"].to_numpy() | access.sees_hidden
    if skill in bank.skills:
        is_shown &= bank.marks[:, bank.skills.index(skill)]
    wanted = set(bank.ids[is_shown].tolist())
    rows = [row for row in attempts_of(student) if row["problem"] in wanted]
    shown = page_of(request, rows, 50)
    return show(
        request, access, "students/attempts.html", student=student, skill=skill, page=shown,
        attempts=shown, name=pseudonym(pk) if access.is_projected else str(student),
    )  # fmt: skip


@action()
def exclude(request: HttpRequest, access: Access, pk: int) -> HttpResponse:
    submission = get_object_or_404(access.course.submissions.all(), pk=pk)
    submission_exclude(submission, "restore" not in request.POST)
    return back(request)


@action(STAFF_WRITE)
def note(request: HttpRequest, access: Access, pk: int) -> HttpResponse:
    notes = access.student(pk=pk).notes
    if "delete" in request.POST:
        notes.filter(pk=number_in(request.POST, "delete"), author=access.user).delete()
    else:
        notes.create(author=access.user, **valid(NoteForm(request.POST)))
    return back(request)
