"""The tables that `upsolve export`, the API and the download links give."""

from collections.abc import Callable
from typing import Any

import polars as pl
from django.http import HttpResponse

from upsolve.common.frames import to_csv
from upsolve.courses.models import Course
from upsolve.courses.services import audit
from upsolve.mastery.selectors import mastery_table
from upsolve.practice.selectors import recommendations_table
from upsolve.problems.selectors import problems_table
from upsolve.students.selectors import roster_table
from upsolve.submissions.selectors import submissions_table

EXPORTS: dict[str, Callable[[Course], pl.DataFrame]] = {
    "mastery": mastery_table,
    "recommendations": recommendations_table,
    "submissions": submissions_table,
    "problems": problems_table,
    "students": roster_table,
}


def export_csv(course: Course, user: Any, what: str) -> str:
    audit(course, user, "export", f"The table of {what}.")
    return to_csv(EXPORTS[what](course))


def download(course: Course, user: Any, what: str) -> HttpResponse:
    return as_download(f"{course.slug}-{what}", export_csv(course, user, what))


def as_download(name: str, csv: str) -> HttpResponse:
    # Without the byte-order mark, Excel misreads accented names.
    return HttpResponse(
        "\ufeff" + csv,
        content_type="text/csv; charset=utf-8",
        headers={"Content-Disposition": f'attachment; filename="{name}.csv"'},
    )
