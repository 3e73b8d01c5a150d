import json
from argparse import ArgumentParser
from dataclasses import asdict
from pathlib import Path
from typing import Any

from upsolve.common.commands import UpsolveCommand
from upsolve.common.errors import UserError
from upsolve.courses.services import course_find_or_draft
from upsolve.problems.models import Judge, Problem
from upsolve.submissions.verdicts import Outcome


class Command(UpsolveCommand):
    help = (
        "Adds submissions, problems, students, rounds or twin ids to a course, creating it if new."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("files", nargs="+", type=Path, metavar="FILE")
        owner = parser.add_mutually_exclusive_group(required=True)
        owner.add_argument("--course", metavar="SLUG")
        owner.add_argument(
            "--catalogue", action="store_true", help="fill the public catalogue instead"
        )
        parser.add_argument("--judge", choices=Judge.values, help="whose ids the files use")
        parser.add_argument("--time-zone", help="set the course's zone, such as Europe/Paris")
        parser.add_argument(
            "--json", action="store_true", help="print the report as one JSON object"
        )

    def run(self, **options: Any) -> None:
        from upsolve.imports.services import import_files

        if options["catalogue"] and not options["judge"]:
            raise UserError("Say whose problems these are with --judge.")
        course = (
            None
            if options["catalogue"]
            else course_find_or_draft(options["course"], options["time_zone"])
        )
        report = import_files(course, options["files"], options["judge"] or "", self.progress)
        totals = {"problems": Problem.objects.filter(course=course).count()}
        if course:
            totals = {"students": course.students.count()} | totals
            totals["submissions"] = course.submissions.count()
            totals["accepted"] = course.submissions.filter(outcome=Outcome.SOLVED).count()
        self.say("\n".join(report.notes))
        if options["json"]:
            self.stdout.write(json.dumps(asdict(report) | totals))
            return
        counts = ", ".join(f"{count:,} {name}" for name, count in totals.items())
        self.stdout.write(f"{report}\nNow in {course or 'the catalogue'}: {counts}.")
