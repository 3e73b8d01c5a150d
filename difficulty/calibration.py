"""Blends the models' ratings and sets a range, both from problems that neither trained on."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import nnls
from scipy.special import ndtr, ndtri

from difficulty.problems import HIGHEST_RATING, LEVEL_BOUNDS, LOWEST_RATING, Estimate

COVERAGE = 0.8
_Z = float(ndtri(0.5 + COVERAGE / 2))


@dataclass(frozen=True)
class Calibration:
    weights: list[float]  # one per model
    shift: float
    knots: list[float]  # the error's spread is interpolated between these ratings
    spreads: list[float]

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
            [float(np.quantile(errors[rows], COVERAGE)) / _Z for rows in bins],
        )

    def blend(self, guesses: np.ndarray) -> float:
        return float(guesses @ self.weights + self.shift)

    def estimate(self, rating: float) -> Estimate:
        rating = _on_scale(rating)
        spread = max(float(np.interp(rating, self.knots, self.spreads)), 1.0)
        below = ndtr((np.array(LEVEL_BOUNDS) - rating) / spread)
        chances = tuple(np.diff(below, prepend=0, append=1).tolist())
        return Estimate(
            rating, _on_scale(rating - _Z * spread), _on_scale(rating + _Z * spread), chances
        )


def _on_scale(rating: float) -> int:
    return int(np.clip(round(rating, -1), LOWEST_RATING, HIGHEST_RATING))
