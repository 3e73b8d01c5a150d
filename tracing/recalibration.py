"""Fits the course scale's curve to a class's own results.

Classes differ in how sharply level and difficulty decide an outcome, in both directions. Each
view is fitted on a class from which its own students are wholly absent, so nothing leaks.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from tracing.course import Course
from tracing.folds import EVERYONE, FOLDS, folds_of
from tracing.scale import Curve
from tracing.survey import Survey

_FOLDS_TOGETHER = 2  # share one fit, which halves the work
_MOST_SUBMISSIONS = 40_000
_PRIOR_PRECISION = 30.0


class Outcomes(NamedTuple):
    """What `p_solve` was made from in each trial, and what happened."""

    gap: np.ndarray
    variance: np.ndarray
    solved: np.ndarray


def recalibrated(
    survey: Survey, course: Course, curve: Curve, outcomes_of: Callable[[Course], Outcomes]
) -> Survey:
    steepness, shift = np.ones(FOLDS + 1), np.zeros(FOLDS + 1)
    for views, others in _classes_without(course):
        if len(others.submissions):
            steepness[views], shift[views] = _fit(curve, outcomes_of(others))
    return replace(survey, steepness=steepness, shift=shift)


def _classes_without(course: Course) -> Iterator[tuple[np.ndarray, Course]]:
    fold = folds_of(course.students)
    sizes = np.bincount(course.submissions.student, minlength=len(fold))
    shuffled = np.argsort(np.arange(len(fold)) * 0.618 % 1)  # any start of this is an even sample
    for views in (*np.arange(FOLDS).reshape(-1, _FOLDS_TOGETHER), np.array([EVERYONE])):
        others = shuffled[~np.isin(fold[shuffled], views)]
        yield views, course.only(others[sizes[others].cumsum() - sizes[others] < _MOST_SUBMISSIONS])


def _fit(curve: Curve, outcomes: Outcomes) -> tuple[float, float]:
    gap, variance, solved = outcomes
    gap, variance = gap.astype(float), variance.astype(float)
    if not len(gap):
        return 1, 0
    before = curve.logit(gap, variance).mean()

    def cost(values: np.ndarray) -> float:
        logits = curve.steeper(np.exp(values[0])).logit(gap - values[1], variance)
        change = values[0] ** 2 + (logits.mean() - before) ** 2
        misses = np.logaddexp(0, np.where(solved, -logits, logits))
        return (misses.sum() + _PRIOR_PRECISION * change / 2) / len(gap)

    log_steepness, shift = minimize(cost, [0, 0], bounds=[(-1, 1), (-3, 3)]).x
    return np.exp(log_steepness), shift
