from argparse import ArgumentParser
from typing import Any

from upsolve.accounts.services import token_issue, user_for
from upsolve.common.commands import UpsolveCommand
from upsolve.courses.selectors import course_named
from upsolve.courses.services import staff_add


class Command(UpsolveCommand):
    help = "Makes someone an instructor of a course, and prints a new API token for them."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("email")
        parser.add_argument("--course", metavar="SLUG", required=True)

    def run(self, **options: Any) -> None:
        course = course_named(options["course"])
        user = user_for(options["email"])
        staff_add(course, user)
        self.stdout.write(token_issue(user))
