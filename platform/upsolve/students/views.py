from django.http import HttpRequest, HttpResponse

from upsolve.courses.access import Access, Rank, course_page
from upsolve.mastery.placement import placement_of
from upsolve.mastery.selectors import history_chart, student_rows
from upsolve.practice.selectors import plan_for


@course_page(Rank.ASSISTANT)
def student(request: HttpRequest, access: Access, student_id: int) -> HttpResponse:
    student = access.student(pk=student_id)
    placement = placement_of(access.course)
    recent = student.submissions.order_by("-submitted_at", "-id")
    fields = (
        "problem",
        "problem__key",
        "problem__title",
        "submitted_at",
        "verdict",
        "outcome",
        "is_team",
    )
    return access.render(
        request,
        "students/student.html",
        student=student,
        placement=placement,
        rows=student_rows(placement, student),
        chart=history_chart(placement, student),
        plan=plan_for(placement, student),
        recent=recent.values(*fields)[:15],
    )
