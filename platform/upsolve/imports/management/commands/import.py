import json
from argparse import ArgumentParser, ArgumentTypeError
from pathlib import Path
from typing import Any

from upsolve.common.commands import UpsolveCommand
from upsolve.common.errors import UserError
from upsolve.common.judges import Judge
from upsolve.courses.services import course_find_or_draft
from upsolve.problems.models import Problem
from upsolve.submissions.verdicts import Outcome
lazy from upsolve.imports.files import File
lazy from upsolve.imports.mapping import Mapping
lazy from upsolve.imports.services import Options, import_files, reading_for


def pair(text: str) -> tuple[str, str]:
    if "=" not in text:
        raise ArgumentTypeError("write it with an equals sign")
    left, _, right = text.partition("=")
    return left, right


class Command(UpsolveCommand):
    help = "Works out each file's format and adds it to a course, creating the course if new."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("files", nargs="+", type=Path, metavar="FILE")
        owner = parser.add_mutually_exclusive_group(required=True)
        owner.add_argument("--course", metavar="SLUG")
        owner.add_argument("--catalogue", action="store_true", help="fill the public catalogue")
        add("--judge", choices=Judge.values, default="", help="whose ids the files use")
        add("--time-zone", help="set the course's zone, such as Europe/Paris")
        add("--kind", default="", help="submissions, problems, students, rounds or twins")
        add("--column", type=pair, action="append", default=[], metavar="FIELD=HEADING")
        add("--verdict", type=pair, action="append", default=[], metavar="WORD=MEANING")
        add("--full-marks", type=float, help="what scores are out of")
        add("--dates", choices=["day-first", "month-first"])
        add("--drop-absent", action="store_true", help="drop students who are not on the roster")
        add("--preview", action="store_true", help="report, and store nothing")
        add("--json", action="store_true", help="print the report as one JSON object")

    def run(self, **options: Any) -> None:
        if options["catalogue"] and not options["judge"]:
            raise UserError("Say whose problems these are with --judge.")
        course = (
            None
            if options["catalogue"]
            else course_find_or_draft(options["course"], options["time_zone"])
        )
        day_first = options["dates"] and options["dates"] == "day-first"
        chosen = Mapping(
            options["kind"],
            dict(options["column"]),
            dict(options["verdict"]),
            options["full_marks"],
            day_first,
        )
        report = import_files(
            course,
            [File.at(path) for path in options["files"]],
            Options(
                judge=options["judge"],
                is_preview=options["preview"],
                drops_absent=options["drop_absent"],
            ),
            self.progress,
            reading_for(course, chosen.checked()),
        ).report
        totals = {"problems": Problem.objects.filter(course=None).count()}
        if course and not course.pk:  # the preview of a new course
            totals = {}
        elif course:
            totals = {
                name: getattr(course, name).count()
                for name in ("students", "problems", "submissions")
            }
            totals["accepted"] = course.submissions.filter(outcome=Outcome.SOLVED).count()
        left_out = [
            f"{p.file}: left out {len(p.rows):,}, from row {p.rows[0]}: {p.reason}."
            for p in report.left_out
        ]
        self.say("\n".join(report.notes + left_out))
        if options["json"]:
            self.stdout.write(json.dumps(report.as_dict() | totals))
        elif options["preview"]:
            listed = (f"{heading}: {', '.join(names)}" for heading, names in report.names.items())
            self.stdout.write("\n".join([f"{report} Nothing was stored.", *listed]))
        else:
            counts = ", ".join(f"{count:,} {name}" for name, count in totals.items())
            self.stdout.write(f"{report}\nNow in {course or 'the catalogue'}: {counts}.")
