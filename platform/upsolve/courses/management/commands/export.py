from argparse import ArgumentParser
from typing import Any

from upsolve.common.commands import UpsolveCommand
from upsolve.courses.selectors import course_named
lazy from upsolve.courses.exports import export_csv
lazy from upsolve.mastery.services import refresh


class Command(UpsolveCommand):
    help = "Prints one of a course's tables as CSV."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "what", choices=["mastery", "recommendations", "submissions", "problems", "students"]
        )
        parser.add_argument("--course", metavar="SLUG", required=True)

    def run(self, **options: Any) -> None:
        course = course_named(options["course"])
        if course.is_stale and options["what"] not in ("submissions", "students"):
            self.say(refresh(course, self.progress))
        self.stdout.write(export_csv(course, None, options["what"]))
