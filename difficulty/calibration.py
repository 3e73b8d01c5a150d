"""Blends the models' ratings and sets a range, both from problems that neither trained on."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import nnls
from scipy.special import ndtr, ndtri

from difficulty.problems import HIGHEST_RATING, LOWEST_RATING, level_bounds

COVERAGE = 0.8
_Z = float(ndtri(0.5 + COVERAGE / 2))


@dataclass(frozen=True)
class Calibration:
    weights: list[float]  # one per model
    shift: float
    knots: list[float]  # the margin is interpolated between these ratings
    margins: list[float]

    @classmethod
    def fit(cls, guesses: np.ndarray, ratings: np.ndarray) -> "Calibration":
        """`guesses` is (problems, models)."""
        weights = nnls(guesses - guesses.mean(0), ratings - ratings.mean())[0]
        shift = ratings.mean() - guesses.mean(0) @ weights
        blended = (guesses @ weights + shift).clip(LOWEST_RATING, HIGHEST_RATING)
        errors = np.abs(blended - ratings)
        bins = np.array_split(np.argsort(blended), np.clip(len(ratings) // 150, 1, 5))
        return cls(
            weights.tolist(),
            float(shift),
            [float(np.median(blended[rows])) for rows in bins],
            [float(np.quantile(errors[rows], COVERAGE)) for rows in bins],
        )

    def blend(self, guesses: np.ndarray) -> float:
        return float(guesses @ self.weights + self.shift)

    def margin(self, rating: float) -> float:
        """Half the width of the range."""
        return max(float(np.interp(rating, self.knots, self.margins)), 1.0)


def level_chances(rating: float, margin: float, count: int) -> np.ndarray:
    below = ndtr((np.array(level_bounds(count)) - rating) / margin * _Z)
    return np.diff(below, prepend=0, append=1)


def on_scale(rating: float) -> int:
    return int(np.clip(round(rating, -1), LOWEST_RATING, HIGHEST_RATING))
