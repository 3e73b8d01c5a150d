from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from upsolve.backups.archive import backup_write
from upsolve.common.commands import UpsolveCommand


class Command(UpsolveCommand):
    help = "Writes the database, model files and uploads to one file. The site may keep running."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, metavar="FILE.zip")

    def run(self, **options: Any) -> None:
        backup_write(options["file"], self.progress)
        self.say(f"Wrote {options['file']}. It holds student data and judges' tokens.")
