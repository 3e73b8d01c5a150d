"""The tables that `upsolve export` and the download links give."""

from collections.abc import Callable

import polars as pl

from upsolve.courses.models import Course
from upsolve.mastery.selectors import mastery_table
from upsolve.practice.selectors import recommendations_table
from upsolve.problems.selectors import problems_table
from upsolve.submissions.selectors import submissions_table

EXPORTS: dict[str, Callable[[Course], pl.DataFrame]] = {
    "mastery": mastery_table,
    "recommendations": recommendations_table,
    "submissions": submissions_table,
    "problems": problems_table,
}
