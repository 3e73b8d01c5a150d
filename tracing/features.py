"""The default network's inputs. None names a skill or a problem, so they serve any course."""

import math

import numpy as np
from scipy.special import expit

from tracing.course import Verdict
from tracing.evidence import Evidence, mean_by_row
from tracing.scale import Scale
from tracing.survey import (
    FIRST_TRY,
    RESUBMISSION,
    RESULT_COUNT,
    RETRY,
    USUAL_PROBLEM_VARIANCE,
    Survey,
)
from tracing.tally import Tally
from tracing.timeline import Kind

_FORM_HALF_LIVES = (3, 15, 100, 1000)
_SKILL_HALF_LIVES = (2, 8, 60)
PROBLEM_FEATURES = RESULT_COUNT + 3
EVENT_FEATURES = PROBLEM_FEATURES + 36
QUESTION_FEATURES = PROBLEM_FEATURES + 43


class Features:
    """Features at a position use events up to and including it, and nothing later."""

    def __init__(self, evidence: Evidence) -> None:
        self.evidence, self.survey = evidence, evidence.survey
        self.timeline = timeline = evidence.timeline
        events = np.flatnonzero(timeline.is_try)
        problem, success = timeline.problem[events], timeline.success[events]
        is_first = timeline.is_first_try[events]
        column = np.select(
            [is_first, timeline.was_solved[events]], [FIRST_TRY, RESUBMISSION], RETRY
        )
        residual = success - expit(self.survey.results[evidence.view[events], problem, column])
        self._residual = np.zeros(len(timeline), np.float32)
        self._residual[events] = residual

        difficulty = self.survey.difficulty[evidence.view[events], problem]
        self._form = Tally(timeline.student[events], events, [
            *((residual, half_life) for half_life in _FORM_HALF_LIVES),
            *((np.ones(len(events)), half_life) for half_life in _FORM_HALF_LIVES),
            (residual * is_first, 150), (is_first, 150),
            (residual * ~is_first, 150), (~is_first, 150),
            (difficulty * success, 30), (success, 30),
        ])  # fmt: skip
        sent = timeline.submissions
        compiled = timeline.is_try[sent]
        self._compiling = Tally(timeline.student[sent], sent, [
            (values, life) for life in (2, 40) for values in (~compiled, np.ones(len(sent)))
        ])  # fmt: skip
        counted = (
            compiled,
            ~compiled,
            timeline.success[sent],
            timeline.verdict[sent] == Verdict.WRONG,
        )
        pair = timeline.pair(sent, timeline.problem[sent])
        self._by_problem = Tally(pair, sent, [(values, math.inf) for values in counted])
        offers = timeline.offers
        self._offered = Tally(timeline.pair(offers, timeline.problem[offers]), offers, [])
        row, skill = evidence.skills_of(problem)
        self._by_skill = Tally(evidence.skill_group(events[row], skill), events[row], [
            *((residual[row], half_life) for half_life in _SKILL_HALF_LIVES),
            (np.ones(len(row)), math.inf),
        ])  # fmt: skip

    def events(self) -> np.ndarray:
        """(events read, EVENT_FEATURES): what the LSTM reads."""
        timeline, evidence = self.timeline, self.evidence
        at = np.flatnonzero(timeline.is_read)
        kind, problem, view = timeline.kind[at], timeline.problem[at], evidence.view[at]
        success, time, verdict = timeline.success[at], timeline.time[at], timeline.verdict[at]
        is_event, is_offer = kind != Kind.START, kind == Kind.OFFER
        gap = (self.survey.difficulty[view, problem] - evidence.ability[at]) / 3
        of_event = [
            *self._problem(at, problem),
            *(verdict == value for value in Verdict if value != Verdict.NOT_COMPILED),
            is_offer, is_offer & success, timeline.score[at], timeline.in_contest[at],
            gap, gap * success, 2 * evidence.surprise[at], 2 * self._residual[at],
            evidence.speed[at] / 3, np.log1p(timeline.earlier_tries[at]), timeline.was_solved[at],
            (problem == np.roll(problem, 1)) & np.roll(is_event, 1),
            *_duration(time, np.roll(time, 1)),
            *_duration(time, self.survey.first_seen[view, problem]),
        ]  # fmt: skip
        step = np.arange(len(at))
        of_student = [
            *self._student(at),
            ~is_event,
            np.full(len(at), self.survey.scale is Scale.RATED),
            np.log1p(step - np.maximum.accumulate(step * ~is_event)) / 4,
        ]
        return _stack([column * is_event for column in of_event] + of_student)

    def questions(self, position: np.ndarray, problem: np.ndarray) -> np.ndarray:
        """(questions, QUESTION_FEATURES): what is known at a position about a next submission."""
        timeline, view = self.timeline, self.evidence.view[position]
        pair, now = timeline.pair(position, problem), timeline.time[position]
        counts, last_try = self._by_problem.at(pair, position)
        tried, has_history = last_try > 0, timeline.kind[position] != Kind.START
        last_offer = self._offered.at(pair, position)[1]
        first_seen = self.survey.first_seen[view, problem]
        neighbour = np.where(
            has_history, self.survey.first_seen[view, timeline.problem[position]], np.nan
        )

        row, skill = self.evidence.skills_of(problem)
        sums, last_in_skill = self._by_skill.at(
            self.evidence.skill_group(position[row], skill), position[row]
        )
        seen = sums[:, -1].round()
        by_skill = [
            *(
                3 * sums[:, i] / (np.minimum(seen, 1.5 * h) + 3)
                for i, h in enumerate(_SKILL_HALF_LIVES)
            ),
            np.log1p(seen) / 3,
            (last_in_skill > 0) / np.sqrt(1 + position[row] - last_in_skill),
        ]
        compiling = self._compiling.at(timeline.student[position], position)[0].T
        return _stack([
            *self._problem(position, problem),
            *(3 * compiling[::2] / (compiling[1::2] + 1)),
            timeline.verdict[position] == Verdict.NOT_COMPILED,
            *self._student(position),
            *np.log1p(counts.round().T), tried, tried & (last_try == position),
            *(timeline.verdict[last_try] == verdict for verdict in Verdict),
            timeline.score[last_try], timeline.in_contest[last_try],
            tried * np.log1p(position - last_try) / 3,
            _duration(now, timeline.time[last_try])[0],
            last_offer > 0,
            *_duration(now, first_seen), _duration(neighbour, first_seen)[0],
            np.abs(_duration(neighbour, first_seen)[0]), np.abs(neighbour - first_seen) < 3 * 3600,
            *(mean_by_row(row, values, len(problem)) for values in by_skill),
            np.log1p(np.bincount(row, minlength=len(problem))),
        ])  # fmt: skip

    def _problem(self, position: np.ndarray, problem: np.ndarray) -> list[np.ndarray]:
        return list(problem_features(self.survey, self.evidence.view[position], problem).T)

    def _student(self, position: np.ndarray) -> list[np.ndarray]:
        sums = self._form.at(self.timeline.student[position], position)[0].T
        ability = self.evidence.ability[position]
        return [
            *(4 * sums[:4] / (sums[4:8] + 3)),
            4 * sums[8] / (sums[9] + 5),
            4 * sums[10] / (sums[11] + 5),
            (sums[12] - ability * sums[13]) / (sums[13] + 2) / 2,
            sums[9] / (sums[9] + sums[11] + 2),
            np.log1p(sums[7]) / 4,
            ability / 2,
            np.sqrt(self.evidence.variance[position]),
            np.log1p(sums[13]) / 2,
        ]


def problem_features(survey: Survey, view: np.ndarray | int, problem: np.ndarray) -> np.ndarray:
    variance = survey.variance[view, problem]
    if survey.scale is Scale.COURSE:
        # Only an untried problem's can be larger, and retraining sees too few of those.
        variance = np.minimum(variance, USUAL_PROBLEM_VARIANCE)
    return np.column_stack([
        survey.results[view, problem],
        survey.difficulty[view, problem] / 3,
        np.sqrt(variance) / 2,
        np.full(len(problem), survey.scale is Scale.RATED),
    ])  # fmt: skip


def _duration(later: np.ndarray, earlier: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The signed logarithm of the minutes between two times, and whether both are known."""
    is_known = np.isfinite(later) & np.isfinite(earlier)
    minutes = np.subtract(later, earlier, out=np.zeros(len(later)), where=is_known) / 60
    return np.arcsinh(minutes * 3) / 6, is_known


def _stack(columns: list[np.ndarray]) -> np.ndarray:
    """In blocks that fit the processor's cache, which is several times faster."""
    stacked = np.empty((len(columns[0]), len(columns)), np.float32)
    for start in range(0, len(stacked), 4096):
        rows = slice(start, start + 4096)
        stacked[rows] = np.array([column[rows] for column in columns], np.float32).T
    return stacked
