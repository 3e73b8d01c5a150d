from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from upsolve.backups.archive import backup_restore
from upsolve.common.commands import UpsolveCommand


class Command(UpsolveCommand):
    help = "Reads a backup into an empty installation, on SQLite or PostgreSQL."
    prepares_database = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, metavar="FILE.zip")

    def run(self, **options: Any) -> None:
        backup_restore(options["file"], self.progress)
        self.say("Restored.")
