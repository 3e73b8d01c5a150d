"""Every student's events in one sequence. A position stands for all that is known up to it."""

from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

import numpy as np

from tracing.course import Columns, Course, Verdict
from tracing.scale import FEW_TRIES, Scale

_LONGEST_SITTING = 6 * 3600


class Kind(IntEnum):
    START = 0  # opens each student's history, so that even an empty one has a position
    SUBMISSION = 1
    OFFER = 2  # placed at the round's end, when its outcome is known


@dataclass(frozen=True)
class Trials(Columns):
    """Outcomes that `p_solve` should have foretold at `position`."""

    event: np.ndarray
    position: np.ndarray
    solved: np.ndarray
    was_offered: np.ndarray


class Timeline:
    def __init__(self, course: Course) -> None:
        self.course = course
        submissions, offers = course.submissions, course.offers
        sizes = (len(course.students), len(submissions), len(offers))

        def join(*parts: np.ndarray | float) -> np.ndarray:
            return np.concatenate(
                [np.broadcast_to(*pair) for pair in zip(parts, sizes, strict=True)]
            )

        kind = np.repeat(np.array(list(Kind), np.int8), sizes)
        student = join(np.arange(sizes[0]), submissions.student, offers.student).astype(np.int64)
        time = np.nan_to_num(join(np.nan, submissions.time, offers.ends), nan=-np.inf)
        # Offers that end together go by key, so that the order they were stored in cannot matter.
        tie = join(-1, 0, 1 + np.argsort(np.argsort(course.problems.keys))[offers.problem])
        order = np.lexsort((tie, time, student))
        accepted = submissions.verdict == Verdict.ACCEPTED
        self.kind, self.student, self.time = kind[order], student[order], time[order]
        self.row = join(*map(np.arange, sizes))[order]  # in `submissions` or in `offers`
        self.problem = join(0, submissions.problem, offers.problem)[order].astype(np.int64)
        self.verdict = join(-1, submissions.verdict.astype(np.int8), -1)[order].astype(np.int8)
        self.success = join(False, accepted, offers.solved)[order].astype(bool)
        self.score = join(0, np.where(accepted, 1, np.nan_to_num(submissions.score)), 0)[order]
        self.in_contest = join(False, submissions.in_contest, False)[order].astype(bool)
        self.starts = np.flatnonzero(self.kind == Kind.START)
        self.ends = np.append(self.starts[1:], [len(order)])[: len(self.starts)] - 1
        self.submissions = np.flatnonzero(self.kind == Kind.SUBMISSION)
        self.offers = np.flatnonzero(self.kind == Kind.OFFER)

    def __len__(self) -> int:
        return len(self.kind)

    def position_before(self, student: np.ndarray, time: np.ndarray) -> np.ndarray:
        """Each student's last position strictly before a time; infinity gives their latest."""
        low, high = self.starts[student], self.ends[student]
        while (low < high).any():
            middle = (low + high + 1) // 2
            is_before = self.time[middle] < time
            low, high = np.where(is_before, middle, low), np.where(is_before, high, middle - 1)
        return low

    @cached_property
    def last_submission(self) -> np.ndarray:
        """`p_accept` is read here: offers since then would tell when the next submission comes."""
        return np.maximum.accumulate(np.arange(len(self)) * (self.kind != Kind.OFFER))

    def pair(self, position: np.ndarray, problem: np.ndarray) -> np.ndarray:
        return self.student[position] * len(self.course.problems.keys) + problem

    @cached_property
    def _earlier(self) -> np.ndarray:
        """Per event, this problem's earlier submissions, tries that compiled, and successes."""
        pair = self.pair(np.arange(len(self)), self.problem)
        order = np.argsort(pair, kind="stable")
        counted = np.stack([self.kind == Kind.SUBMISSION, self.is_try, self.success])[:, order]
        sums = counted.cumsum(1, dtype=np.int32) - counted
        first = np.maximum.accumulate(np.arange(len(self)) * (np.diff(pair[order], prepend=-1) > 0))
        earlier = np.empty_like(sums)
        earlier[:, order] = sums - sums[:, first]
        return earlier

    @property
    def earlier_submissions(self) -> np.ndarray:
        return self._earlier[0]

    @property
    def earlier_tries(self) -> np.ndarray:
        return self._earlier[1]

    @property
    def was_solved(self) -> np.ndarray:
        return self._earlier[2] > 0

    @cached_property
    def is_try(self) -> np.ndarray:
        """A compile error says nothing about the problem's skills."""
        return (self.kind == Kind.SUBMISSION) & (self.verdict != Verdict.NOT_COMPILED)

    @property
    def direction(self) -> np.ndarray:
        """The only way that each try may move the overall level: 1 up, -1 down, 0 for no rule."""
        return np.where(self.success, 1, -1) * self.is_try

    @cached_property
    def is_read(self) -> np.ndarray:
        """The events that the LSTM reads. Without compile errors, none can move a level."""
        return self.is_try | (self.kind != Kind.SUBMISSION)

    @cached_property
    def is_first_try(self) -> np.ndarray:
        return self.is_try & (self.earlier_tries == 0) & ~self.was_solved

    @cached_property
    def is_quick_solve(self) -> np.ndarray:
        return self.is_try & self.success & (self.earlier_tries < FEW_TRIES) & ~self.was_solved

    @cached_property
    def solve_minutes(self) -> np.ndarray:
        """For an offer solved in a round of one sitting, the minutes from its start; else NaN."""
        minutes, solves = np.full(len(self), np.nan), np.flatnonzero(self.is_try & self.success)
        pairs, first = np.unique(self.pair(solves, self.problem[solves]), return_index=True)
        offers = self.offers[np.isin(self.pair(self.offers, self.problem[self.offers]), pairs)]
        solved_at = self.time[
            solves[first[np.searchsorted(pairs, self.pair(offers, self.problem[offers]))]]
        ]
        starts, ends = self.course.offers.starts[self.row[offers]], self.time[offers]
        counts = (starts <= solved_at) & (solved_at <= ends) & (ends - starts <= _LONGEST_SITTING)
        minutes[offers] = np.where(counts & self.success[offers], (solved_at - starts) / 60, np.nan)
        return minutes

    def counts_as_offer(self, scale: Scale) -> np.ndarray:
        """On the course scale the tries decide, so an offer speaks only for an untried problem."""
        return (self.kind == Kind.OFFER) & ((self.earlier_tries == 0) | (scale is Scale.RATED))

    def trials(self, scale: Scale) -> Trials:
        offers = np.flatnonzero(self.counts_as_offer(scale))
        starts = self.course.offers.starts[self.row[offers]]
        tries = np.flatnonzero(self.is_first_try)
        pair = self.pair(np.arange(len(self)), self.problem)
        openings = self.submissions[self.earlier_submissions[self.submissions] == 0]
        openings = openings[np.argsort(pair[openings])]
        opened = openings[np.searchsorted(pair[openings], pair[tries])]
        return Trials(
            event=np.concatenate([offers, tries]),
            position=np.concatenate(
                [self.position_before(self.student[offers], starts), opened - 1]
            ),
            solved=np.append(self.success[offers], np.isin(pair[tries], pair[self.is_quick_solve])),
            was_offered=np.repeat([True, False], [len(offers), len(tries)]),
        )

    def targets(self, scale: Scale) -> Trials:
        """On the rated scale only offers count: students pick problems they expect to solve."""
        trials = self.trials(scale)
        return trials[trials.was_offered] if scale is Scale.RATED else trials
