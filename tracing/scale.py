"""The one scale that levels and difficulties share, and how their gap becomes `p_solve`.

Inside the library both are in logits. The arithmetic serves arrays and tensors alike.
"""

import math
from enum import Enum
from typing import Any

FEW_TRIES = 3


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


def solve_logit(gap: Any, variance: Any, slope: Any) -> Any:
    """`gap` is level minus difficulty. Doubt about it pulls towards evens (MacKay 1992)."""
    return slope * gap / (1 + math.pi / 8 * slope**2 * variance) ** 0.5
