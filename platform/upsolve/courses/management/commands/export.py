from argparse import ArgumentParser
from typing import Any

from upsolve.common.commands import UpsolveCommand
from upsolve.courses.selectors import course_named


class Command(UpsolveCommand):
    help = "Prints one of a course's tables as CSV."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "what", choices=["mastery", "recommendations", "submissions", "problems"]
        )
        parser.add_argument("--course", metavar="SLUG", required=True)

    def run(self, **options: Any) -> None:
        from upsolve.common.frames import to_csv
        from upsolve.courses.exports import EXPORTS

        course = course_named(options["course"])
        if course.is_stale and options["what"] != "submissions":
            from upsolve.mastery.services import refresh

            self.say(refresh(course, self.progress))
        self.stdout.write(to_csv(EXPORTS[options["what"]](course)))
