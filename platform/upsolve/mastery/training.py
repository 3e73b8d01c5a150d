"""Retrains a course's tracer, and checks the one in service."""

from dataclasses import asdict

import numpy as np
from django.utils import timezone
from sklearn.manifold import TSNE

from tracing.course import Progress
from tracing.evaluation import Holdout
from tracing.tracer import Tracer
from upsolve.common.locks import exclusive
from upsolve.courses.models import Course
from upsolve.estimates.services import estimates_refresh
from upsolve.jobs.device import best_device
from upsolve.jobs.models import ModelVersion
from upsolve.jobs.versions import version_add
from upsolve.mastery.loading import load, parts_of
from upsolve.mastery.models import Review
from upsolve.mastery.placement import placement_of
from upsolve.mastery.services import MODEL, tracer_in_service

FEWEST_HELD_OUT = 30
_MOST_ON_MAP = 3000


def _holdout(course: Course, version: ModelVersion | None) -> Holdout:
    """Of a course that is too large to trace at once, an even sample of students stands for all."""
    sample = load(course, parts_of(course)[0]).course
    return Holdout(sample, after=(version and version.trained_until) or -np.inf)


def train(course: Course, progress: Progress) -> str:
    """The new model learns from the earlier work, and must do no worse on the latest."""
    with exclusive(f"train-{MODEL}-{course.pk}"):
        course.refresh_from_db()
        Course.objects.filter(pk=course.pk).update(trained_at=timezone.now())
        estimates_refresh(course, progress)
        progress("Reading submissions", 0, 1)
        current, version = tracer_in_service(course)
        holdout = _holdout(course, version)
        if holdout.size < FEWEST_HELD_OUT:
            return (
                f"Nothing was trained: checking a new model needs {FEWEST_HELD_OUT} submissions"
                f" in the latest tenth of the work, and there are {holdout.size}."
            )
        device = best_device()
        candidate = Tracer.starter().to(device).adapted(holdout.earlier, progress=progress)
        losses = []
        for done, tracer in enumerate((candidate, current)):
            progress("Checking on the latest work", done, 2)
            losses.append(holdout.evaluate(tracer).log_loss)
        rival = f"version {version.number}" if version else "the starter"
        summary = (
            f"Trained on the {'CPU' if device == 'cpu' else 'GPU'}."
            f" Log loss on the latest {holdout.size:,} submissions and their rounds:"
            f" {losses[0]:.4f}, against {losses[1]:.4f} for {rival}."
        )
        if not losses[0] <= losses[1]:
            return f"The new model was no better, and is not used. {summary}"
        progress("Storing the model", 0, 1)
        added = version_add(course, MODEL, candidate.to_bytes(), summary, holdout.earlier_ends)
    return f"Version {added.number} is in service. {summary}"


def review(course: Course, progress: Progress) -> str:
    progress("Checking on the latest work", 0, 2)
    tracer, version = tracer_in_service(course)
    holdout = _holdout(course, version)
    evaluation = asdict(holdout.evaluate(tracer)) if holdout.size >= FEWEST_HELD_OUT else None
    progress("Drawing the problem map", 1, 2)
    fields = {"revision": course.revision, "evaluation": evaluation, "map": _problem_map(course)}
    Review.objects.update_or_create(course=course, defaults=fields)
    return (
        f"Checked on {holdout.size:,} submissions."
        if evaluation
        else "Too few submissions to check on."
    )


def _problem_map(course: Course) -> dict[str, list] | None:
    placement = placement_of(course)
    rows = np.flatnonzero(placement.bank.is_main & ~np.isnan(placement.shown))
    rows = rows[np.argsort(-placement.attempted[rows], kind="stable")[:_MOST_ON_MAP]]
    vectors = placement.vectors[rows]
    if len(np.unique(vectors, axis=0)) < 5:
        return None
    x, y = TSNE(perplexity=min(30, len(rows) / 4), random_state=0).fit_transform(vectors).T
    return {
        "id": placement.bank.ids[rows].tolist(),
        "x": x.astype(float).round(2).tolist(),
        "y": y.astype(float).round(2).tolist(),
    }
