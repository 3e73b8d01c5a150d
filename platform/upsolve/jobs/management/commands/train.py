from argparse import ArgumentParser
from typing import Any

from django.utils.module_loading import import_string

from upsolve.common.commands import UpsolveCommand
from upsolve.courses.selectors import course_named
from upsolve.jobs.models import Job, ModelVersion
from upsolve.jobs.services import FUNCTIONS


class Command(UpsolveCommand):
    help = "Retrains one of a course's models, and refreshes what is stored."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("model", choices=ModelVersion.Model.values)
        parser.add_argument("--course", metavar="SLUG", required=True)

    def run(self, **options: Any) -> None:
        course = course_named(options["course"])
        train = import_string(FUNCTIONS[Job.Kind(f"train-{options['model']}")])
        refresh = import_string(FUNCTIONS[Job.Kind.REFRESH])
        if options["model"] == ModelVersion.Model.DIFFICULTY:
            refresh(course, self.progress)  # it learns from what the results say
        result = train(course, self.progress)
        refresh(course, self.progress)
        self.say("")
        self.stdout.write(result)
