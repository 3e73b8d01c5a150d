"""What is shown of a student, and the sums on it that pages can do without torch."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from tracing.scale import solve_logit


@dataclass(frozen=True)
class Profile:
    """One student now. Levels are in logits; the arrays have one entry per skill."""

    ability: float
    variance: float
    attempted: int
    offsets: np.ndarray
    offset_variances: np.ndarray
    evidence: np.ndarray  # problems attempted

    def p_solve(
        self, shares: np.ndarray, difficulty: np.ndarray, variance: np.ndarray, slope: float
    ) -> np.ndarray:
        """For problems whose skills are weighted by `shares`, from `skill_shares`."""
        gap = self.ability + shares @ self.offsets - difficulty
        return expit(solve_logit(gap, self.variance + variance, slope))


@dataclass(frozen=True)
class History:
    """One student's levels at some moments; NaN in a skill that had no evidence yet."""

    time: np.ndarray  # minus infinity if unknown
    step: np.ndarray  # events so far
    levels: np.ndarray  # (moments, 1 + skills): overall, then each skill


def margin_of(variance: np.ndarray) -> np.ndarray:
    """Half the width of an 80% range."""
    return 1.2816 * np.sqrt(variance)


def skill_shares(marks: np.ndarray) -> np.ndarray:
    return (marks / np.maximum(marks.sum(1, keepdims=True), 1)).astype(np.float32)


def mastery(
    level: np.ndarray, variance: np.ndarray, reference: np.ndarray, slope: float
) -> np.ndarray:
    """The share that each student would solve of problems with the `reference` difficulties."""
    return expit(solve_logit(level[:, None] - reference, variance[:, None], slope)).mean(1)
