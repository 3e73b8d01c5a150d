"""What every `upsolve` command shares: the database, a progress bar and one-line errors."""

import os
import sys
from typing import Any

from django.core.management import BaseCommand, CommandError, call_command
from django.db import OperationalError, connection
from tqdm import tqdm

from upsolve.common.errors import UserError
from upsolve.common.locks import exclusive
from upsolve.common.readiness import is_migrated


class UpsolveCommand(BaseCommand):
    """Subclasses import heavy libraries inside `run`, so that `--help` stays quick."""

    requires_system_checks: list[str] = []
    suppressed_base_arguments = {
        "--version", "--verbosity", "--settings", "--pythonpath", "--no-color", "--force-color",
    }  # fmt: skip
    prepares_database = True
    _bar: Any = None
    _stage = ""

    def run(self, **options: Any) -> None:
        raise NotImplementedError

    def handle(self, *args: Any, **options: Any) -> None:
        try:
            if self.prepares_database:
                _prepare_database()
            self.run(**options)
            self.stdout.flush()
        except BrokenPipeError:  # the reader, `head` say, has all it wants
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        except (UserError, OSError, OperationalError) as error:
            raise CommandError(" ".join(str(error).split())) from error
        finally:
            self._end_progress()

    def progress(self, stage: str, done: int, total: int) -> None:
        if self._bar is None or self._stage != stage:
            self._end_progress()
            self._stage = stage
            layout = "{desc} {percentage:3.0f}% |{bar}| {elapsed}"
            self._bar = tqdm(desc=stage, total=total, leave=False, bar_format=layout, disable=None)
        self._bar.total = total
        self._bar.update(done - self._bar.n)

    def say(self, text: str) -> None:
        """Remarks go to standard error, leaving standard output to data."""
        self._end_progress()
        if text:
            self.stderr.write(text, style_func=str)

    def _end_progress(self) -> None:
        if self._bar is not None:
            self._bar.close()
            self._bar = None


def _prepare_database() -> None:
    with exclusive("migrate"):
        if is_migrated():
            return
        if connection.vendor != "sqlite":
            raise UserError("The database is not up to date. Run `upsolve migrate` first.")
        call_command("migrate", verbosity=0, interactive=False, skip_checks=True)
