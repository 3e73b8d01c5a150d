import json
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

lazy import polars as pl

from upsolve.common.commands import UpsolveCommand
from upsolve.courses.selectors import course_named
lazy from difficulty.problems import LEVELS, Problem
lazy from upsolve.common.frames import to_csv
lazy from upsolve.estimates.estimators import load_estimator
lazy from upsolve.imports.files import File
lazy from upsolve.imports.reading import one_table
lazy from upsolve.imports.records import problem_inputs
lazy from upsolve.imports.tables import ROW


class Command(UpsolveCommand):
    help = "Estimates the difficulty of each problem in a file, and prints CSV."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, metavar="PROBLEMS.jsonl")
        parser.add_argument("--course", metavar="SLUG", help="use this course's adapted model")

    def run(self, **options: Any) -> None:
        course = course_named(options["course"]) if options["course"] else None
        table = one_table(File.at(options["file"]))
        table.refuse(table.column("statement").is_null(), "statement", "is missing")
        problems = [
            Problem.from_fields(row | {"samples": json.loads(row["samples"] or "[]")})
            for row in pl.DataFrame(problem_inputs(table)).to_dicts()
        ]

        estimator, notice = load_estimator(course, download=True)
        self.say(notice)
        levels = course.levels if course else LEVELS
        rows = [
            (
                e.rating,
                e.low,
                e.high,
                e.level,
                *(round(p, 4) for p in e.level_chances.values()),
                ";".join(e.tags),
                e.caution,
            )
            for e in estimator.estimate(problems, levels, self.progress)
        ]
        columns = [
            "rating",
            "low",
            "high",
            "level",
            *(f"p_{n}" for n in levels),
            "skills",
            "caution",
        ]
        names = table.column("problem").fill_null(table.rows[ROW].cast(pl.String))
        self.say("")
        self.stdout.write(to_csv(pl.DataFrame(rows, columns, orient="row").insert_column(0, names)))
