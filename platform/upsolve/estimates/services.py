"""Estimates the difficulty of a course's unrated problems, and adapts the estimator to it."""

import hashlib
from pathlib import Path

import numpy as np
from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet

from difficulty import problems as inputs
from difficulty.encoders import EncoderSource, EncodersUnavailableError
from difficulty.estimator import Estimator
from difficulty.problems import Progress
from difficulty.training import FEWEST_TO_ADAPT, adapt
from upsolve.common.locks import exclusive
from upsolve.courses.models import Course
from upsolve.courses.services import mark_stale
from upsolve.estimates.models import Estimate
from upsolve.jobs.device import best_device
from upsolve.jobs.models import Job, ModelVersion
from upsolve.jobs.services import job_enqueue
from upsolve.jobs.versions import load_in_service, version_add, version_in_service
from upsolve.problems.models import Problem

MODEL = ModelVersion.Model.DIFFICULTY
_MOST_TO_ADAPT = 2000


def load_estimator(course: Course | None, download: bool) -> tuple[Estimator, str]:
    """The course's estimator or the starter, and a notice if it has to work without encoders."""
    estimator = (
        load_in_service(course, MODEL, Estimator.from_bytes, Estimator.starter)[0]
        if course
        else Estimator.starter()
    )
    folder = Path(settings.UPSOLVE_ENCODERS) if settings.UPSOLVE_ENCODERS else None
    try:
        estimator.load_encoders(EncoderSource(folder, download), best_device())
    except EncodersUnavailableError as error:
        return (
            estimator,
            f"{str(error).rstrip('.')}. Estimates use word counts and code structure alone.",
        )
    return estimator, ""


def estimates_refresh(course: Course, progress: Progress, download: bool = False) -> str:
    """Estimates what is new or changed. Without `download`, a job fetches the encoders later."""
    version = version_in_service(course, MODEL)
    unrated = _with_statements(course).filter(rating=None, rating_override=None)
    stored = Estimate.objects.filter(problem__course=course)
    current = stored.filter(used_encoders=True) if download else stored
    fingerprints = dict(current.values_list("problem", "fingerprint"))
    due = {}
    for problem in unrated:
        fields = _inputs(problem)
        fingerprint = hashlib.sha256(
            repr((fields, version and version.sha256)).encode()
        ).hexdigest()
        if fingerprints.get(problem.pk) != fingerprint:
            due[problem.pk] = fields, fingerprint
    if stored.filter(problem__statement="").delete()[0]:
        mark_stale(course)
    if not due:
        return ""

    progress("Loading the encoders", 0, 1)
    estimator, notice = load_estimator(course, download)
    results = estimator.estimate([fields for fields, _ in due.values()], progress)
    rows = [
        Estimate(problem_id=pk, rating=r.rating, low=r.low, high=r.high, level=r.level,
                 used_encoders=not notice, fingerprint=due[pk][1])
        for pk, r in zip(due, results, strict=True)
    ]  # fmt: skip
    changing = [field.name for field in Estimate._meta.fields if not field.primary_key]
    with transaction.atomic():
        Estimate.objects.bulk_create(
            rows, update_conflicts=True, unique_fields=["problem"], update_fields=changing
        )
        mark_stale(course)
        if notice and not download:
            job_enqueue(course, Job.Kind.ESTIMATE)
    return f"Estimated {len(rows):,} unrated problems. {notice}".strip()


def estimate_with_encoders(course: Course, progress: Progress) -> str:
    return estimates_refresh(course, progress, download=True) or "Every estimate is up to date."


def train(course: Course, progress: Progress) -> str:
    with exclusive(f"train-{MODEL}-{course.pk}"):
        result = _adapt(course, progress)
    return f"{result} {estimates_refresh(course, progress, download=True)}".strip()


def _adapt(course: Course, progress: Progress) -> str:
    rated = _with_statements(course).exclude(rating=None, rating_override=None)
    problems = list(rated.order_by("-id")[:_MOST_TO_ADAPT])
    if len(problems) < FEWEST_TO_ADAPT:
        return (
            f"Nothing was trained: that needs {FEWEST_TO_ADAPT} problems with both a statement"
            f" and a rating, and the course has {len(problems)}."
        )
    progress("Loading the encoders", 0, 1)
    estimator, notice = load_estimator(course, download=True)
    ratings = [p.rating if p.rating_override is None else p.rating_override for p in problems]
    result = adapt(
        estimator, [_inputs(problem) for problem in problems], np.array(ratings), progress
    )
    summary = (
        f"Mean error on {len(problems):,} rated problems: {result.error_after:.0f} cross-validated,"
        f" against {result.error_before:.0f} for the starter."
    )
    if result.error_after > result.error_before:
        return f"The new model was no better, and is not used. {summary} {notice}".strip()
    version = version_add(course, MODEL, result.estimator.to_bytes(), summary)
    return f"Version {version.number} is in service. {summary} {notice}".strip()


def _with_statements(course: Course) -> QuerySet[Problem]:
    return course.problems.exclude(statement="").prefetch_related("skills")


def _inputs(problem: Problem) -> inputs.Problem:
    return inputs.Problem.from_fields(
        vars(problem) | {"skills": [s.name for s in problem.skills.all()]}
    )
