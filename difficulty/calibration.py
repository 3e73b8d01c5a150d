"""Blends the models' ratings and scales the range, both on problems that neither trained on."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import least_squares

from difficulty.problems import HIGHEST_RATING, LOWEST_RATING
from difficulty.quantiles import COVERAGE, HIGH, LOW

_TYPICAL = 1800
_SMALL_ERROR = 50  # larger errors count in proportion, so that the blend stays a median
_FEWEST_A_KNOT = 400


@dataclass(frozen=True)
class Calibration:
    weights: list[float]  # one per model
    shift: float
    knots: list[float]  # the stretch is interpolated between these ratings
    stretches: list[float]

    @classmethod
    def fit(cls, guesses: np.ndarray, offsets: np.ndarray, ratings: np.ndarray) -> Calibration:
        """`guesses` is (problems, models), and `offsets` (problems, quantiles)."""
        count = guesses.shape[1]
        design = np.column_stack([guesses - _TYPICAL, np.full(len(ratings), 100)])

        def blend(values: np.ndarray) -> np.ndarray:
            return (design @ values + _TYPICAL).clip(LOWEST_RATING, HIGHEST_RATING)

        best = least_squares(
            lambda values: blend(values) - ratings,
            [1 / count] * count + [0],
            bounds=([0] * count + [-np.inf], np.inf),
            loss="soft_l1",
            f_scale=_SMALL_ERROR,
        ).x
        weights, blended = best[:-1], blend(best)
        needed = ((ratings - blended)[:, None] / offsets[:, [LOW, HIGH]]).max(1)
        bins = np.array_split(np.argsort(blended), max(len(ratings) // _FEWEST_A_KNOT, 1))
        return cls(
            weights.tolist(),
            float(100 * best[-1] + _TYPICAL * (1 - weights.sum())),
            [float(np.median(blended[rows])) for rows in bins],
            [max(float(np.quantile(needed[rows], COVERAGE)), 0.01) for rows in bins],
        )

    def blend(self, guesses: np.ndarray) -> float:
        return float(guesses @ self.weights + self.shift)

    def stretch(self, rating: float) -> float:
        """What the offsets must be multiplied by, for the range to cover as often as it says."""
        return float(np.interp(rating, self.knots, self.stretches))


def on_scale(rating: float) -> int:
    return int(np.clip(round(rating, -1), LOWEST_RATING, HIGHEST_RATING))
