"""Doubt about a rating, held as a few of its quantiles. Offsets are quantiles less the median."""

import numpy as np
from scipy.interpolate import make_interp_spline
from scipy.special import ndtr, ndtri

from difficulty.problems import level_bounds

CHANCES = np.array([0.02, 0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 0.9, 0.98])
LOW, MEDIAN, HIGH = 1, 4, 7
COVERAGE = CHANCES[HIGH] - CHANCES[LOW]
NORMAL = ndtri(CHANCES)  # the offsets of a standard bell curve
_LEAST_GAP = 5  # rating points between neighbouring quantiles


def offsets_of(quantiles: np.ndarray) -> np.ndarray:
    """Strictly rising along each row, even where a network's quantiles have crossed."""
    rising = np.pad(np.diff(np.sort(quantiles)).clip(_LEAST_GAP), ((0, 0), (1, 0))).cumsum(1)
    return rising - rising[:, [MEDIAN]]


def level_chances(quantiles: np.ndarray, count: int) -> np.ndarray:
    """Between two quantiles, and past the last, chances follow a bell curve."""
    below = ndtr(make_interp_spline(quantiles, NORMAL, k=1)(level_bounds(count)))
    return np.diff(below, prepend=0, append=1)
