"""What is shown of a student, and the sums on it that pages can do without torch."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from tracing.scale import Curve

RECENT_DAYS, EARLIER_POINTS = 45, 12  # the moments that a history keeps


@dataclass(frozen=True)
class Profile:
    """One student now. Levels are in logits; the arrays have one entry per skill."""

    ability: float
    variance: float
    attempted: int
    offsets: np.ndarray
    offset_variances: np.ndarray
    evidence: np.ndarray  # problems attempted

    @classmethod
    def of(cls, offsets: np.ndarray, variances: np.ndarray, evidence: np.ndarray) -> "Profile":
        """From arrays whose first entry is the overall one."""
        overall = float(offsets[0]), float(variances[0]), int(evidence[0])
        return cls(*overall, offsets[1:], variances[1:], evidence[1:])

    def p_solve(
        self, shares: np.ndarray, difficulty: np.ndarray, variance: np.ndarray, curve: Curve
    ) -> np.ndarray:
        """For problems whose skills are weighted by `shares`, from `skill_shares`."""
        gap = self.ability + shares @ self.offsets - difficulty
        return expit(curve.logit(gap, self.variance + variance))


@dataclass(frozen=True)
class History:
    """One student at some moments. Column 0 of a matrix is overall, and the rest are skills."""

    time: np.ndarray  # minus infinity if unknown
    step: np.ndarray  # events so far
    offsets: np.ndarray  # column 0 holds the ability
    variance: np.ndarray  # of the ability
    evidence: np.ndarray


def margin_of(variance: np.ndarray) -> np.ndarray:
    """Half the width of an 80% range."""
    return 1.2816 * np.sqrt(variance)


def skill_shares(marks: np.ndarray) -> np.ndarray:
    return (marks / np.maximum(marks.sum(1, keepdims=True), 1)).astype(np.float32)


def mastery(
    level: np.ndarray, variance: np.ndarray, reference: np.ndarray, curve: Curve
) -> np.ndarray:
    """The share that each student would solve of problems with the `reference` difficulties."""
    return expit(curve.logit(level[:, None] - reference, variance[:, None])).mean(1)
