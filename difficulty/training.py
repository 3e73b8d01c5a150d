"""Builds an estimator from rated problems, and adapts one to a course."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from sklearn.linear_model import RidgeCV
from sklearn.model_selection import KFold, cross_val_predict

from difficulty.calibration import Calibration
from difficulty.cbert import CBert
from difficulty.estimator import Estimator, case_of
from difficulty.features import Reading, read
from difficulty.plain import PlainModel
from difficulty.problems import HIGHEST_RATING, LOWEST_RATING, Problem, Progress, no_progress

FEWEST_TO_ADAPT = 20
Rated = tuple[Sequence[Reading], np.ndarray]


def assemble(cbert: CBert, training: Rated, held_out: Rated) -> Estimator:
    """Trains the plain model beside a trained C-BERT, and calibrates on problems with solutions."""
    torch.manual_seed(0)
    plain = PlainModel()
    plain.fit(*training)
    estimator = Estimator(plain, cbert.config, cbert.trained_weights(), cbert=cbert)
    readings, ratings = held_out
    for with_solution in (True, False):
        shown = readings if with_solution else [r.without("code", "tags") for r in readings]
        guesses = estimator.guesses(shown)
        for with_cbert in (True, False):
            calibration = Calibration.fit(guesses[:, : 1 + with_cbert], ratings)
            estimator.calibrations[case_of(with_cbert, with_solution)] = calibration
    return estimator


@dataclass(frozen=True)
class Adaptation:
    estimator: Estimator
    error_before: float  # mean absolute, with no correction
    error_after: float  # cross-validated


def adapt(
    estimator: Estimator,
    problems: Sequence[Problem],
    ratings: np.ndarray,
    progress: Progress = no_progress,
) -> Adaptation:
    """Fits a linear correction: a course has too few rated problems to retrain encoders on."""
    inputs, blends = [], []
    for start in range(0, len(problems), 32):
        progress("Reading the rated problems", start, len(problems))
        readings = [read(problem) for problem in problems[start : start + 32]]
        blends.append(estimator.blend(readings))
        inputs.append(estimator.correction_inputs(readings, blends[-1]))
    design, blended = np.concatenate(inputs), np.concatenate(blends)
    ridge = RidgeCV(np.logspace(1, 5, 9), fit_intercept=False)
    folds = KFold(5, shuffle=True, random_state=0)
    corrected = blended + cross_val_predict(ridge, design, ratings - blended, cv=folds)
    errors = (
        np.abs(r.clip(LOWEST_RATING, HIGHEST_RATING) - ratings).mean() for r in (blended, corrected)
    )
    correction = ridge.fit(design, ratings - blended).coef_
    return Adaptation(replace(estimator, correction=correction), *map(float, errors))
