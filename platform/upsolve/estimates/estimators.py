"""Loads a course's estimator, and keeps it loaded for the next job."""

from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from django.conf import settings

from difficulty.encoders import EncoderSource, EncodersUnavailableError
from difficulty.estimator import Estimator
from upsolve.courses.models import Course
from upsolve.jobs.device import best_device
from upsolve.jobs.models import ModelVersion
from upsolve.jobs.versions import load_in_service

MODEL = ModelVersion.Model.DIFFICULTY
_starter = lru_cache(maxsize=1)(Estimator.starter)
_parsed = lru_cache(maxsize=2)(Estimator.from_bytes)


def load_estimator(course: Course | None, download: bool) -> tuple[Estimator, str]:
    """The course's estimator or the starter, and a notice if it has to work without encoders."""
    stored = load_in_service(course, MODEL, _parsed, _starter)[0] if course else _starter()
    folder = Path(settings.UPSOLVE_ENCODERS) if settings.UPSOLVE_ENCODERS else None
    try:
        if stored.cbert is None:
            stored.load_encoders(EncoderSource(folder, download), best_device())
    except EncodersUnavailableError as error:
        return (
            stored,
            f"{str(error).rstrip('.')}. Estimates use word counts and code structure alone.",
        )
    return stored, ""


def plain_estimator(course: Course) -> Estimator:
    return replace(load_in_service(course, MODEL, _parsed, _starter)[0], cbert=None)
