"""Runs a course's estimator over the problems that are due, and stores what it says."""

from collections import defaultdict

from django.db import transaction

from difficulty import problems as inputs
from difficulty.neighbours import nearest, suggest_skills
from difficulty.problems import Progress
from upsolve.common import frames
from upsolve.courses.models import Course
from upsolve.courses.services import mark_stale
from upsolve.estimates.estimators import load_estimator, plain_estimator
from upsolve.estimates.models import Estimate
from upsolve.jobs.models import Job
from upsolve.jobs.services import job_enqueue
from upsolve.problems.models import Problem

# More than this would hold up the short queue, so C-BERT reads them in a long job.
_MOST_TO_ENCODE_AT_ONCE = 300


def estimate_and_store(
    course: Course,
    due: dict[int, tuple[inputs.Problem, str]],
    progress: Progress,
    is_long_job: bool,
) -> str:
    """`due` holds each problem's inputs and their fingerprint, by id."""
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
