"""What is shown of a student, and the sums on it that pages can do without torch."""

from dataclasses import dataclass

import numpy as np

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
    def of(cls, offsets: np.ndarray, variances: np.ndarray, evidence: np.ndarray) -> Profile:
        """From arrays whose first entry is the overall one."""
        overall = float(offsets[0]), float(variances[0]), int(evidence[0])
        return cls(*overall, offsets[1:], variances[1:], evidence[1:])


@dataclass(frozen=True)
class History:
    """One student at some moments. Column 0 of a matrix is overall, and the rest are skills."""

    time: np.ndarray  # minus infinity if unknown
    step: np.ndarray  # events so far
    offsets: np.ndarray  # column 0 holds the ability
    variance: np.ndarray  # of the ability
    evidence: np.ndarray


def p_solve(
    offsets: np.ndarray,
    variance: np.ndarray,
    shares: np.ndarray,
    difficulty: np.ndarray,
    doubt: np.ndarray,
    curve: Curve,
) -> np.ndarray:
    """(students, problems). Column 0 of `offsets` is the ability, and `variance` is its own.

    `shares` come from `skill_shares`, and `doubt` is the variance of each difficulty.
    """
    offsets, variance = offsets.astype(np.float32), variance.astype(np.float32)
    gap = offsets[:, :1] + offsets[:, 1:] @ shares.T - difficulty
    return curve.chance(gap, variance[:, None] + doubt)


def margin_of(variance: np.ndarray) -> np.ndarray:
    """Half the width of an 80% range."""
    return 1.2816 * np.sqrt(variance)


def skill_shares(marks: np.ndarray) -> np.ndarray:
    return (marks / np.maximum(marks.sum(1, keepdims=True), 1)).astype(np.float32)


def mastery(
    level: np.ndarray, variance: np.ndarray, reference: np.ndarray, curve: Curve
) -> np.ndarray:
    """The share that each student would solve of problems with the `reference` difficulties."""
    return curve.chance(level[:, None] - reference, variance[:, None]).mean(1)
