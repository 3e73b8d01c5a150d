"""A plain Bayesian reading of each history: ability, per-skill offsets, and doubt about both.

The network corrects this ability instead of starting from nothing, which keeps it sensible for
students and courses unlike those it was trained on.
"""

import math
from dataclasses import replace

import numpy as np
from scipy import sparse
from scipy.special import expit

from tracing import pace
from tracing.folds import FOLDS, folds_of
from tracing.scale import Scale
from tracing.survey import GAIN_PRIOR, Survey, link, sums_by_view
from tracing.tally import Tally
from tracing.timeline import Kind, Timeline

_DRIFT = {Scale.RATED: 0.008, Scale.COURSE: 0.002}  # the variance that each new problem adds
_OFFSET_VARIANCE = {Scale.RATED: 0.25, Scale.COURSE: 0.3}
_SKILL_HALF_LIFE, _OVERALL_HALF_LIFE = 150, 600
_OFFERS_TO_HALVE = 5
_GAIN_PRECISION = 8.0  # how firmly the prior gain is held


class Evidence:
    def __init__(self, timeline: Timeline, survey: Survey) -> None:
        self.timeline, self.survey = timeline, survey
        self.offset_prior = _OFFSET_VARIANCE[survey.scale]
        self.view = folds_of(timeline.course.students)[timeline.student]
        self.marks = sparse.csr_array(timeline.course.problems.marks)
        is_offer = timeline.counts_as_offer(survey.scale)
        # A trial opens as a failure and a quick solve puts that right, so none waits on the future.
        self.opens = is_offer | timeline.is_first_try
        solves = (is_offer & timeline.success) | timeline.is_quick_solve
        events = np.flatnonzero(self.opens | solves)
        slope, bias = link(survey.scale, is_offer[events])
        difficulty = survey.difficulty[self.view[events], timeline.problem[events]]
        minutes, class_pace = timeline.solve_minutes[events], survey.pace[self.view[events]]
        implied = pace.implied_ability(minutes, difficulty, class_pace)
        start_variance = survey.newcomer_variance[self.view[timeline.starts]]
        steps = _filter(
            start_variance.tolist(), _DRIFT[survey.scale],
            timeline.student[events], self.opens[events], solves[events],
            np.where(is_offer, -1, timeline.problem)[events], slope, bias - slope * difficulty,
            implied, _weights(timeline, survey.scale)[events],
        )  # fmt: skip
        columns = np.zeros((5, len(timeline)), np.float32)
        columns[1, timeline.starts] = start_variance
        columns[:, events] = steps
        is_set = np.zeros(len(timeline), bool)
        is_set[events] = is_set[timeline.starts] = True
        latest = np.maximum.accumulate(np.arange(len(timeline)) * is_set)
        self.ability, self.variance = columns[:2, latest]
        self.surprise, self.information, self.speed = columns[2:]

        sums = (self.surprise[events], self.information[events])
        self._overall = Tally(
            timeline.student[events], events, [(s, _OVERALL_HALF_LIFE) for s in sums]
        )
        row, skill = self.skills_of(timeline.problem[events])
        group = self.skill_group(events[row], skill)
        self._by_skill = Tally(group, events[row], [(s[row], _SKILL_HALF_LIFE) for s in sums])

    def skills_of(self, problem: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """One (row of `problem`, skill) pair per mark."""
        marks = self.marks[problem].tocoo()
        return marks.row, marks.col

    def skill_group(self, position: np.ndarray, skill: np.ndarray) -> np.ndarray:
        return self.timeline.student[position] * self.marks.shape[1] + skill

    def skill_offsets(self, position: np.ndarray, skill: np.ndarray) -> tuple[np.ndarray, ...]:
        """How far above their ability students stand in a skill, and the variance of that."""
        surprise, information = self._by_skill.at(self.skill_group(position, skill), position)[0].T
        overall = self._overall.at(self.timeline.student[position], position)[0].T
        # A student who surprises in every skill alike has grown, and has no offset.
        surprise = surprise - information * overall[0] / np.maximum(overall[1], 1e-3)
        variance = 1 / (1 / self.offset_prior + information)
        return self.survey.offset_gain[self.view[position]] * surprise * variance, variance

    def problem_offsets(self, position: np.ndarray, problem: np.ndarray) -> np.ndarray:
        row, skill = self.skills_of(problem)
        return mean_by_row(row, self.skill_offsets(position[row], skill)[0], len(problem))

    def fit_offset_gain(self, ability: np.ndarray) -> None:
        """Shrinks offsets to the size at which they foretold the next problem, given `ability`."""
        timeline, survey = self.timeline, self.survey
        trials = timeline.trials(survey.scale)
        view, problem = self.view[trials.event], timeline.problem[trials.event]
        slope, bias = link(survey.scale, trials.was_offered)
        chance = expit(slope * (ability[trials.position] - survey.difficulty[view, problem]) + bias)
        self.survey = replace(survey, offset_gain=np.ones(FOLDS + 1))
        offset = slope * self.problem_offsets(trials.position, problem)
        # One Newton step of a logistic regression of the outcome on the offset.
        agreement = sums_by_view(view, offset * (trials.solved - chance))
        weight = sums_by_view(view, offset**2 * chance * (1 - chance))
        gain = (agreement + GAIN_PRIOR * _GAIN_PRECISION) / (weight + _GAIN_PRECISION)
        self.survey = replace(survey, offset_gain=gain.clip(0, 1.5))


def mean_by_row(row: np.ndarray, values: np.ndarray, size: int) -> np.ndarray:
    return np.bincount(row, values, size) / np.maximum(np.bincount(row, minlength=size), 1)


def _weights(timeline: Timeline, scale: Scale) -> np.ndarray:
    """Problems that a student chose count for less, the more they have been set."""
    is_offer = timeline.kind == Kind.OFFER
    offers = is_offer.cumsum()
    offers -= offers[timeline.starts][timeline.student]
    return np.where(is_offer | (scale is Scale.COURSE), 1, 1 / (1 + offers / _OFFERS_TO_HALVE))


def _filter(start_variance: list[float], drift: float, *columns: np.ndarray) -> np.ndarray:
    """An extended Kalman filter: ability, variance, surprise, information and speed per event."""
    steps: list[float] = []
    # `faded` is the log of how much of any earlier step has outlasted the evidence since.
    current, ability, variance, faded = -1, 0.0, 0.0, 0.0
    opened: dict[int, tuple[float, float, float, float]] = {}
    rows = zip(*(column.tolist() for column in columns), strict=True)
    for student, opens, solves, problem, slope, bias, implied, weight in rows:
        if student != current:
            current, ability, variance = student, 0.0, start_variance[student]
        if opens:
            variance += weight * drift * slope
            undone = counted = 0.0
        else:
            # A fix takes back what is left of the failure, and is then judged as a solve today.
            step, undone, counted, then = opened[problem]
            ability -= step * math.exp(faded - then)
        chance = 0.5 + 0.5 * math.tanh((slope * ability + bias) / 2)
        surprise = slope * (solves - chance)
        information = max(slope * slope * chance * (1 - chance) - counted, 0.0)
        firming = 1 + weight * information * variance
        variance, faded = variance / firming, faded - math.log(firming)
        ability += (step := weight * variance * surprise)
        if not solves:
            opened[problem] = step, surprise, information, faded
        speed = 0.0
        if not math.isnan(implied):
            speed = max(-pace.LARGEST_SURPRISE, min(implied - ability, pace.LARGEST_SURPRISE))
            variance = 1 / (1 / variance + pace.PRECISION)
            ability += variance * pace.PRECISION * speed
        steps += (ability, variance, surprise - undone, information, speed)
    return np.array(steps, np.float32).reshape(-1, 5).T
