"""Adapts the starter estimator to a course's ratings, results and levels."""

from collections import Counter
from dataclasses import replace

import numpy as np

from difficulty.estimator import Estimator
from difficulty.levels import FEWEST_A_LEVEL
from difficulty.problems import Progress
from difficulty.training import FEWEST_TO_ADAPT, Adaptation, adapt_levels, adapt_ratings
from upsolve.common.locks import exclusive
from upsolve.courses.models import Course
from upsolve.estimates.estimators import MODEL, load_estimator
from upsolve.estimates.services import encode, inputs_of, with_statements
from upsolve.jobs.versions import version_add
from upsolve.mastery.placement import placement_of

_MOST_TO_ADAPT = 2000
_WELL_MEASURED = 200  # the widest margin at which results serve as a rating


def train(course: Course, progress: Progress) -> str:
    with exclusive(f"train-{MODEL}-{course.pk}"):
        result = _adapt(course, progress)
    return f"{result} Estimates: {encode(course, progress)}"


def _adapt(course: Course, progress: Progress) -> str:
    progress("Loading the encoders", 0, 1)
    estimator, notice = load_estimator(None, download=True)
    summaries, adapted = [], estimator
    if ratings := _on_ratings(course, estimator, progress):
        summaries.append(
            f"Mean rating error: {ratings.error_after:.0f},"
            f" against {ratings.error_before:.0f} for the starter."
        )
        if ratings.error_after <= ratings.error_before:
            adapted = ratings.estimator
    if levels := _on_levels(course, estimator, progress):
        summaries.append(
            f"Wrong levels: {levels.error_after:.0%},"
            f" against {levels.error_before:.0%} for the starter."
        )
        if levels.error_after <= levels.error_before:
            adapted = replace(adapted, level_model=levels.estimator.level_model)
    if not summaries:
        return (
            f"Nothing was trained: that needs {FEWEST_TO_ADAPT} problems with a statement and a"
            f" rating or ample results, or {FEWEST_A_LEVEL} labelled with each level."
        )
    summary = " ".join(
        [
            *summaries,
            "Both are cross-validated." if len(summaries) > 1 else "It is cross-validated.",
        ]
    )
    if adapted is estimator:
        return f"The new model was no better, and is not used. {summary} {notice}".strip()
    version = version_add(course, MODEL, adapted.to_bytes(), summary)
    return f"Version {version.number} is in service. {summary} {notice}".strip()


def _on_ratings(course: Course, estimator: Estimator, progress: Progress) -> Adaptation | None:
    placement = placement_of(course)
    is_measured = (placement.margin <= _WELL_MEASURED) & placement.is_rated
    measured = dict(zip(placement.bank.ids[is_measured], placement.shown[is_measured], strict=True))
    labelled = [
        (problem, rating)
        for problem in with_statements(course).order_by("-id")
        if (rating := problem.rating_override or problem.rating or measured.get(problem.pk))
    ][:_MOST_TO_ADAPT]
    if len(labelled) < FEWEST_TO_ADAPT:
        return None
    problems, ratings = zip(*labelled, strict=True)
    return adapt_ratings(estimator, list(map(inputs_of, problems)), np.array(ratings), progress)


def _on_levels(course: Course, estimator: Estimator, progress: Progress) -> Adaptation | None:
    index = {name.casefold(): number for number, name in enumerate(course.levels)}
    problems = [p for p in with_statements(course).order_by("-id") if p.level.casefold() in index]
    labels = [index[problem.level.casefold()] for problem in problems[:_MOST_TO_ADAPT]]
    if min(Counter(labels)[number] for number in index.values()) < FEWEST_A_LEVEL:
        return None
    inputs = list(map(inputs_of, problems[:_MOST_TO_ADAPT]))
    return adapt_levels(estimator, inputs, course.levels, np.array(labels), progress)
