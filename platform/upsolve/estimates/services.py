"""Estimates a course's problems: those without a rating or skills, and any that is asked for."""

import hashlib
from functools import cache
from importlib import metadata

from django.db.models import Q, QuerySet

from difficulty import STARTER_FILE
from difficulty import problems as inputs
from difficulty.problems import Progress
from upsolve.courses.models import Course
from upsolve.courses.services import mark_stale
from upsolve.estimates.models import Estimate
from upsolve.jobs.models import ModelVersion
from upsolve.jobs.versions import version_in_service
from upsolve.problems.models import Problem

# Its libraries take seconds to load, and most refreshes have nothing to estimate.
lazy from upsolve.estimates.estimating import estimate_and_store


def estimates_refresh(course: Course, progress: Progress) -> str:
    """Never waits for a download."""
    if Estimate.objects.filter(problem__course=course, problem__statement="").delete()[0]:
        mark_stale(course)
    return _estimate(course, _wanted(course), progress, is_long_job=False)


def estimate_one(course: Course, progress: Progress, problem_id: int) -> str:
    problems = with_statements(course).filter(pk=problem_id)
    return _estimate(course, problems, progress, is_long_job=False) or "It is up to date."


def encode(course: Course, progress: Progress) -> str:
    """Fetches the encoders if need be, and redoes every estimate that was made without them."""
    return _estimate(course, _wanted(course), progress, is_long_job=True) or "All are up to date."


def with_statements(course: Course) -> QuerySet[Problem]:
    return course.problems.exclude(statement="").prefetch_related("skills")


def inputs_of(problem: Problem) -> inputs.Problem:
    return inputs.Problem.from_fields(vars(problem) | {"skills": map(str, problem.skills.all())})


def _wanted(course: Course) -> QuerySet[Problem]:
    untagged = course.problems.filter(skills=None)
    return with_statements(course).filter(
        Q(rating=None) | Q(pk__in=untagged) | Q(estimate__isnull=False)
    )


def _estimate(
    course: Course, problems: QuerySet[Problem], progress: Progress, is_long_job: bool
) -> str:
    model, stored = _digest_in_service(course), Estimate.objects.filter(problem__course=course)
    current = stored.filter(used_encoders=True) if is_long_job else stored
    fingerprints, due = dict(current.values_list("problem", "fingerprint")), {}
    for problem in problems:
        fields = inputs_of(problem)
        fingerprint = hashlib.sha256(repr((fields, course.levels, model)).encode())
        if fingerprints.get(problem.pk) != fingerprint.hexdigest():
            due[problem.pk] = fields, fingerprint.hexdigest()
    if not due:
        return ""
    return estimate_and_store(course, due, progress, is_long_job)


def _digest_in_service(course: Course) -> str:
    """Changes with the model, and with a release, which may read problems differently."""
    version = version_in_service(course, ModelVersion.Model.DIFFICULTY)
    return (version.sha256 if version else "") + _release_digest()


@cache
def _release_digest() -> str:
    return metadata.version("upsolve") + hashlib.sha256(STARTER_FILE.read_bytes()).hexdigest()
