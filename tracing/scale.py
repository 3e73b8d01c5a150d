"""The one scale that levels and difficulties share, and how their gap becomes `p_solve`.

Inside the library both are in logits. The arithmetic serves arrays and tensors alike.
"""

import math
from enum import Enum
from typing import Any, NamedTuple

import numpy as np

FEW_TRIES = 3
_BEND = 2.0  # logits over which one slope gives way to the other


class Scale(Enum):
    """Each value is the number shown for zero logits and the size of one logit."""

    RATED = (1500, 200)  # Codeforces ratings; p_solve is "solved in one sitting, if set"
    COURSE = (50, 10)  # relative to the class; p_solve is "solved within FEW_TRIES tries"

    @property
    def unit(self) -> int:
        return self.value[1]

    def show(self, logits: Any) -> Any:
        return self.value[0] + logits * self.unit

    def logits(self, shown: Any) -> Any:
        return (shown - self.value[0]) / self.unit


class Curve(NamedTuple):
    """Turns level minus difficulty into the logit of `p_solve`; at zero the chance is even.

    Chances fall steeply above a student's level, and rise slowly below it: anyone can slip.
    """

    hard_slope: Any
    easy_slope: Any

    def steeper(self, factor: Any) -> Curve:
        return Curve(self.hard_slope * factor, self.easy_slope * factor)

    def of(self, view: Any) -> Curve:
        """Where the slopes are arrays, with an entry for each view of a class."""
        return Curve(self.hard_slope[view], self.easy_slope[view])

    def logit(self, gap: Any, variance: Any) -> Any:
        """Doubt about the gap pulls towards evens (MacKay 1992)."""
        slope = (self.easy_slope + self.hard_slope) / 2
        gap = gap / (1 + math.pi / 8 * slope**2 * variance) ** 0.5
        return slope * gap + (self.easy_slope - slope) * ((gap**2 + _BEND**2) ** 0.5 - _BEND)

    def chance(self, gap: np.ndarray, variance: np.ndarray) -> np.ndarray:
        return 1 / (1 + np.exp(-self.logit(gap, variance).clip(-60, 60)))
