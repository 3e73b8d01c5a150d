"""Builds an estimator from rated problems, and adapts one to a course."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import torch
from sklearn.linear_model import Ridge, RidgeCV
from sklearn.model_selection import cross_val_predict

from difficulty.calibration import Calibration
from difficulty.cbert import CBert
from difficulty.estimator import Estimator, case_of
from difficulty.explanations import Familiarity
from difficulty.features import Reading, hide_at_random, read
from difficulty.levels import LevelModel, common_skills, paired_folds
from difficulty.plain import PlainModel
from difficulty.problems import (
    HIGHEST_RATING,
    LOWEST_RATING,
    Problem,
    Progress,
    level_index,
    no_progress,
)

FEWEST_TO_ADAPT = 20


class Rated(NamedTuple):
    readings: Sequence[Reading]
    ratings: np.ndarray
    trust: np.ndarray  # each rating's weight


def assemble(cbert: CBert, training: Rated, held_out: Rated) -> Estimator:
    """Trains the plain model beside a trained C-BERT, and calibrates on problems with solutions.

    The plain model is cheap, so once calibrated it is trained again with the held-out problems.
    """
    torch.manual_seed(0)
    estimator = Estimator(PlainModel(), cbert.config, cbert.trained_weights(), cbert=cbert)
    estimator.plain.fit(*training)
    readings, ratings, trust = held_out
    estimator.familiarity = Familiarity.fit(estimator.plain.lexical, readings)
    for with_solution in (True, False):
        shown = readings if with_solution else [r.without("code", "tags") for r in readings]
        guesses, offsets, _ = estimator.guesses(shown)
        for with_cbert in (True, False):
            calibration = Calibration.fit(
                guesses if with_cbert else guesses[:, :1], offsets, ratings
            )
            estimator.calibrations[case_of(with_cbert, with_solution)] = calibration
    estimator.plain = PlainModel()
    estimator.plain.fit(
        [*training.readings, *readings],
        np.r_[training.ratings, ratings],
        np.r_[training.trust, trust],
    )
    return estimator


@dataclass(frozen=True)
class Adaptation:
    """An error of the starter, and the adapted estimator's on problems held out from its fit."""

    estimator: Estimator
    error_before: float
    error_after: float


def adapt_ratings(
    estimator: Estimator,
    problems: Sequence[Problem],
    ratings: np.ndarray,
    progress: Progress = no_progress,
) -> Adaptation:
    """Fits a linear correction: a course has too few rated problems to retrain encoders on."""
    readings, blended = _read_and_blend(estimator, problems, progress)
    design, count = estimator.correction_inputs(readings, blended), len(problems)
    misses, folds = np.tile(ratings, 2) - blended, paired_folds(np.zeros(count))
    ridge = RidgeCV(np.logspace(1, 5, 9), scoring="neg_mean_absolute_error", cv=folds)
    best = Ridge(ridge.fit(design, misses).alpha_)
    corrected = blended + cross_val_predict(best, design, misses, cv=folds)
    errors = (
        np.abs(r[:count].clip(LOWEST_RATING, HIGHEST_RATING) - ratings).mean()
        for r in (blended, corrected)
    )
    correction = np.append(ridge.intercept_ / design[0, 0], ridge.coef_[1:])
    return Adaptation(replace(estimator, correction=correction), *map(float, errors))


def adapt_levels(
    estimator: Estimator,
    problems: Sequence[Problem],
    levels: Sequence[str],
    labels: np.ndarray,
    progress: Progress = no_progress,
) -> Adaptation:
    """The errors are shares of problems put in the wrong level."""
    readings, blended = _read_and_blend(estimator, problems, progress)
    model = LevelModel(levels, common_skills(readings[: len(labels)]))
    accuracy = model.fit(readings, blended, labels)
    by_bands = np.array([level_index(rating, len(levels)) for rating in blended[: len(labels)]])
    before = float((by_bands != labels).mean())
    return Adaptation(replace(estimator, level_model=model), before, 1 - accuracy)


def _read_and_blend(
    estimator: Estimator, problems: Sequence[Problem], progress: Progress
) -> tuple[list[Reading], np.ndarray]:
    """Each problem as given, then each again with no solution and other parts hidden.

    Without the copies, a course whose labelled problems all have solutions would learn nothing
    of a statement alone, and extrapolate wildly to one.
    """
    random, readings = np.random.default_rng(0), [read(problem) for problem in problems]
    readings += [hide_at_random(reading.without("code"), random) for reading in readings]
    guesses = []
    for start in range(0, len(readings), 64):
        progress("Reading the labelled problems", start, len(readings))
        guesses.append(estimator.guesses(readings[start : start + 64]).ratings)
    return readings, estimator.blend(readings, np.concatenate(guesses))
