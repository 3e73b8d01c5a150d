from typing import Any

from upsolve.common.commands import UpsolveCommand
lazy from upsolve.demo.services import demo_accounts, demo_load


class Command(UpsolveCommand):
    help = "Loads the simulated demo course, and prints new passwords for its two accounts."

    def run(self, **options: Any) -> None:
        course, notice = demo_load(self.progress)
        self.say(notice)
        self.stdout.write("The demo course is ready. Its students are simulated. Sign in as:")
        for role, (email, password) in demo_accounts(course).items():
            self.stdout.write(f"  {role:<10}  {email:<24} password {password}")
