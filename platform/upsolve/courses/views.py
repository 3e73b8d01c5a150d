from typing import Any

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from upsolve.common.frames import to_csv
from upsolve.courses.access import Access, Rank, course_page
from upsolve.courses.exports import EXPORTS
from upsolve.courses.selectors import courses_of


def home(request: Any) -> HttpResponse:
    courses = list(courses_of(request.user))
    if len(courses) == 1:
        return redirect(courses[0])
    return render(request, "courses/home.html", {"courses": courses})


@course_page(Rank.ASSISTANT)
def export(request: HttpRequest, access: Access, what: str) -> HttpResponse:
    if what not in EXPORTS:
        raise Http404
    # Without the byte-order mark, Excel misreads accented names.
    return HttpResponse(
        "\ufeff" + to_csv(EXPORTS[what](access.course)),
        content_type="text/csv; charset=utf-8",
        headers={"Content-Disposition": f'attachment; filename="{access.course.slug}-{what}.csv"'},
    )
