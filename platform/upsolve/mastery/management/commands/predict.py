from argparse import ArgumentParser
from pathlib import Path
from typing import Any

lazy import polars as pl

from upsolve.common.commands import UpsolveCommand
from upsolve.courses.selectors import course_named
lazy from upsolve.common.frames import to_csv
lazy from upsolve.imports import cells
lazy from upsolve.imports.files import File
lazy from upsolve.imports.reading import one_table
lazy from upsolve.mastery.loading import seconds
lazy from upsolve.mastery.services import predict


class Command(UpsolveCommand):
    help = "For rows of student,problem[,at], prints the chance of solving and of being accepted."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, metavar="QUERIES.csv")
        parser.add_argument("--course", metavar="SLUG", required=True)

    def run(self, **options: Any) -> None:
        course = course_named(options["course"])
        table = one_table(File.at(options["file"]))
        student, problem = cells.key(table, "student"), cells.key(table, "problem")
        at = cells.time(table, "at", course.time_zone)
        students = list(course.students.values_list("key", flat=True))
        problems = dict(course.twin_ids.values_list("alias", "key"))
        problems |= {key: key for key in course.problems.values_list("key", flat=True)}
        ids = dict(course.problems.values_list("key", "pk"))
        problem_ids = problem.replace_strict(
            {k: ids.get(v) for k, v in problems.items()}, default=None, return_dtype=pl.Int64
        )
        table.refuse(~student.is_in(students), "student", f"is not in {course}")
        table.refuse(problem_ids.is_null(), "problem", f"is not in {course}")

        p_solve, p_accept = predict(
            course, student.to_list(), problem_ids.to_numpy(), seconds(at), self.progress
        )
        asked = [name for name in ("student", "problem", "at") if table.has(name)]
        self.say("\n".join(table.notes))
        self.stdout.write(
            to_csv(table.rows.select(*asked, p_solve=p_solve.round(6), p_accept=p_accept.round(6)))
        )
