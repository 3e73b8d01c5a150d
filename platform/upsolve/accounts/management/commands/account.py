from argparse import ArgumentParser
from typing import Any

from django.db import transaction

from upsolve.accounts.services import password_generate, user_for
from upsolve.common.commands import UpsolveCommand
from upsolve.courses.models import Membership
from upsolve.courses.selectors import course_named
from upsolve.courses.services import staff_add
from upsolve.students.services import student_link


class Command(UpsolveCommand):
    help = "Adds an instructor, assistant or student account, and prints a password if it is new."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("email")
        parser.add_argument("--course", metavar="SLUG", required=True)
        role = parser.add_mutually_exclusive_group()
        role.add_argument("--student", metavar="ID", help="as this student")
        role.add_argument("--assistant", action="store_true", help="as a teaching assistant")

    @transaction.atomic
    def run(self, **options: Any) -> None:
        course = course_named(options["course"])
        user = user_for(options["email"])
        if options["student"] is not None:
            student_link(course, options["student"], user)
        else:
            staff_add(
                course,
                user,
                Membership.Role.ASSISTANT if options["assistant"] else Membership.Role.INSTRUCTOR,
            )
        if user.has_usable_password():
            self.say(f"{user} keeps their password. `upsolve changepassword {user}` sets another.")
        else:
            self.say(f"Sign in as {user} with this password:")
            self.stdout.write(password_generate(user))
