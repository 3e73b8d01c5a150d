from argparse import ArgumentParser
from typing import Any

from upsolve.common.commands import UpsolveCommand
from upsolve.jobs import runner
from upsolve.jobs.models import Job


class Command(UpsolveCommand):
    help = "Runs one queue's jobs by polling the job table. `upsolve serve` starts these itself."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("queue", choices=Job.Queue.values)
        parser.add_argument(
            "--while-stdin-open", action="store_true", help="end when standard input closes"
        )

    def run(self, **options: Any) -> None:
        if options["while_stdin_open"]:
            runner.end_with_parent()
        runner.work(options["queue"])
