"""Estimates a course's problems: those without a rating or skills, and any that is asked for."""

import hashlib
from collections import defaultdict

from django.db import transaction
from django.db.models import Q, QuerySet

from difficulty import problems as inputs
from difficulty.neighbours import nearest, suggest_skills
from difficulty.problems import Progress
from upsolve.common import frames
from upsolve.courses.models import Course
from upsolve.courses.services import mark_stale
from upsolve.estimates.estimators import digest_in_service, load_estimator, plain_estimator
from upsolve.estimates.models import Estimate
from upsolve.jobs.models import Job
from upsolve.jobs.services import job_enqueue
from upsolve.problems.models import Problem

# More than this would hold up the short queue, so C-BERT reads them in a long job.
_MOST_TO_ENCODE_AT_ONCE = 300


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
    model, stored = digest_in_service(course), Estimate.objects.filter(problem__course=course)
    current = stored.filter(used_encoders=True) if is_long_job else stored
    fingerprints, due = dict(current.values_list("problem", "fingerprint")), {}
    for problem in problems:
        fields = inputs_of(problem)
        fingerprint = hashlib.sha256(repr((fields, course.levels, model)).encode())
        if fingerprints.get(problem.pk) != fingerprint.hexdigest():
            due[problem.pk] = fields, fingerprint.hexdigest()
    if not due:
        return ""

    progress("Loading the encoders", 0, 1)
    if is_long_job or len(due) <= _MOST_TO_ENCODE_AT_ONCE:
        estimator, notice = load_estimator(course, download=is_long_job)
    else:
        estimator = plain_estimator(course)
        notice = "C-BERT refines them in a job, or on `upsolve train difficulty`."
    results = estimator.estimate([fields for fields, _ in due.values()], course.levels, progress)
    rows = [
        Estimate(
            problem_id=pk, rating=r.rating, low=r.low, high=r.high, level=r.level,
            level_chances=list(r.level_chances.items()), reasons=r.reasons, caution=r.caution,
            skills=r.tags, similar=[], used_encoders=not notice, fingerprint=due[pk][1],
        )
        for pk, r in zip(due, results, strict=True)
    ]  # fmt: skip
    _add_neighbours(course, rows)
    with transaction.atomic():
        kept = set(course.problems.values_list("pk", flat=True))
        frames.upsert(Estimate, [row for row in rows if row.problem_id in kept])
        mark_stale(course)
        if notice and not is_long_job:
            job_enqueue(course, Job.Kind.ENCODE)
    return f"Estimated {len(rows):,} problems. {notice}".strip()


def _add_neighbours(course: Course, estimates: list[Estimate]) -> None:
    statements = dict(course.problems.exclude(statement="").values_list("pk", "statement"))
    skills, ids = defaultdict(list), list(statements)
    tagging = Problem.skills.through.objects.filter(skill__course=course)
    for problem, name in tagging.values_list("problem", "skill__name"):
        skills[problem].append(name)
    syllabus, by_row = list(map(str, course.skills.all())), [skills[pk] for pk in ids]
    rows = {pk: row for row, pk in enumerate(ids)}
    estimates = [estimate for estimate in estimates if estimate.problem_id in rows]
    found = (
        nearest(list(statements.values()), [rows[e.problem_id] for e in estimates]) if rows else []
    )
    for estimate, neighbours in zip(estimates, found, strict=True):
        estimate.similar = [ids[neighbour.row] for neighbour in neighbours]
        estimate.skills = suggest_skills(estimate.skills, neighbours, by_row, syllabus)
