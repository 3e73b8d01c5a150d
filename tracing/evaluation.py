"""Scores a tracer on a course's latest work, which neither it nor the survey has seen."""

from dataclasses import dataclass

import numpy as np
from sklearn.metrics import log_loss, roc_auc_score

from tracing.course import Course
from tracing.tracer import Tracer

HELD_OUT_SHARE = 0.1
_BINS = 10


@dataclass(frozen=True)
class Scores:
    log_loss: float
    rmse: float
    auc: float | None  # None when every outcome is the same

    @classmethod
    def of(cls, outcome: np.ndarray, chance: np.ndarray) -> Scores:
        return cls(
            float(log_loss(outcome, chance, labels=[False, True])),
            float(np.sqrt(np.mean((outcome - chance) ** 2))),
            float(roc_auc_score(outcome, chance)) if 0 < outcome.sum() < len(outcome) else None,
        )


@dataclass(frozen=True)
class Bin:
    predicted: float
    observed: float
    count: int


def calibration(outcome: np.ndarray, chance: np.ndarray) -> list[Bin]:
    index = np.minimum((chance * _BINS).astype(int), _BINS - 1)
    return [
        Bin(float(chance[rows].mean()), float(outcome[rows].mean()), int(rows.sum()))
        for rows in (index == number for number in np.unique(index))
    ]


@dataclass(frozen=True)
class Check:
    """One kind of prediction, beside each problem's plain rate in the earlier work."""

    count: int
    model: Scores
    plain_rate: Scores
    bins: list[Bin]

    @classmethod
    def of(
        cls, outcome: np.ndarray, chance: np.ndarray, problem: np.ndarray, is_late: np.ndarray
    ) -> Check | None:
        if not is_late.any():
            return None
        size, early = problem.max() + 1, ~is_late
        overall = (outcome[early].sum() + 1) / (early.sum() + 2)
        rate = (np.bincount(problem, outcome * early, size) + 5 * overall) / (
            np.bincount(problem, early, size) + 5
        )
        outcome, plain = outcome[is_late], rate[problem[is_late]]
        return cls(
            len(outcome),
            Scores.of(outcome, chance),
            Scores.of(outcome, plain),
            calibration(outcome, chance),
        )


@dataclass(frozen=True)
class Evaluation:
    accept: Check | None
    solve: Check | None

    @property
    def log_loss(self) -> float:
        """Over both kinds of prediction together."""
        checks = [check for check in (self.accept, self.solve) if check]
        return sum(c.count * c.model.log_loss for c in checks) / sum(c.count for c in checks)


class Holdout:
    def __init__(self, course: Course, after: float = -np.inf) -> None:
        """`after` is the time up to which the model in service was trained."""
        self._course = course
        self._submissions, self._offers = course.latest(HELD_OUT_SHARE, after)
        self.earlier = course.keep(~self._submissions, ~self._offers)
        self.size = int(self._submissions.sum())

    @property
    def earlier_ends(self) -> float | None:
        times = self.earlier.submissions.time
        return float(times.max()) if len(times) and not np.isnan(times).any() else None

    def evaluate(self, tracer: Tracer) -> Evaluation:
        trace = tracer.trace(self._course, tracer.trace(self.earlier).survey)
        timeline = trace.timeline
        is_late = np.zeros(len(timeline), bool)
        is_late[timeline.submissions] = self._submissions[timeline.row[timeline.submissions]]
        is_late[timeline.offers] = self._offers[timeline.row[timeline.offers]]

        sent, trials = timeline.submissions, timeline.targets(trace.survey.scale)
        late_sent, late_trials = sent[is_late[sent]], trials[is_late[trials.event]]
        p_accept = trace.p_accept(late_sent - 1, timeline.problem[late_sent])
        p_solve = trace.p_solve(late_trials.position, timeline.problem[late_trials.event])
        return Evaluation(
            Check.of(timeline.success[sent], p_accept, timeline.problem[sent], is_late[sent]),
            Check.of(trials.solved, p_solve, timeline.problem[trials.event], is_late[trials.event]),
        )
