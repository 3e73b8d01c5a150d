"""What a class's results say about each problem: its difficulty, and how attempts at it go.

Everything is worked out once per fold of students without that fold, and once from everyone.
A student is always traced with the view that leaves them out, so that their own later work
cannot reach a prediction through a problem's statistics.
"""

from dataclasses import dataclass

import numpy as np
import safetensors.numpy
from scipy.special import expit, logit

from tracing.course import Course, Verdict
from tracing.folds import EVERYONE, FOLDS, folds_of
from tracing.pace import USUAL_PACE, pace_of
from tracing.scale import Scale
from tracing.timeline import Kind, Timeline, Trials

RESULT_COUNT = 17
FIRST_TRY, RETRY, RESUBMISSION = range(3)  # the first columns of `results`
# A course is on the rated scale once this share of the problems worked on has a rating.
RATED_SHARE = 0.3
# On the rated scale, success on a problem the student chose follows the gap only weakly.
CHOSEN_SLOPE, CHOSEN_BIAS = 0.3, 1.45
_ESTIMATE_VARIANCE, _UNKNOWN_VARIANCE, _ABILITY_VARIANCE = 2.5, 6.0, 1.5
# On the course scale, how far problems and students differ until the class's own results say.
USUAL_PROBLEM_VARIANCE, _USUAL_STUDENT_VARIANCE, _USUAL_COUNT = 1.0, 0.6, 8
_RATED_STUDENT_VARIANCE = 0.7
GAIN_PRIOR = 0.7


@dataclass(frozen=True)
class Survey:
    scale: Scale
    difficulty: np.ndarray  # (views, problems), logits
    variance: np.ndarray  # (views, problems)
    results: np.ndarray  # (views, problems, RESULT_COUNT)
    first_seen: np.ndarray  # (views, problems), NaN if never
    pace: np.ndarray  # (views,)
    newcomer_variance: np.ndarray  # (views,): of the ability of a student with no work yet
    offset_gain: np.ndarray  # (views,): how far skill offsets have proved true in this course
    steepness: np.ndarray  # (views,): with `shift`, what fits `p_solve` to this course
    shift: np.ndarray

    @classmethod
    def of(cls, timeline: Timeline, scale: Scale | None = None) -> Survey:
        """The last three fields start at their priors, since measuring them takes a trace."""
        scale = scale or choose_scale(timeline.course)
        fold = folds_of(timeline.course.students)[timeline.student]
        difficulty, variance, ability = _difficulties(timeline, fold, scale)
        pace, gain = _paces(timeline, fold, difficulty, ability), np.full(FOLDS + 1, GAIN_PRIOR)
        results, first_seen = _results(timeline, fold), _first_seen(timeline, fold)
        newcomers = np.array([_newcomer_variance(scale, own) for own in ability])
        priors = gain, np.ones(FOLDS + 1), np.zeros(FOLDS + 1)
        return cls(scale, difficulty, variance, results, first_seen, pace, newcomers, *priors)

    @property
    def placed(self) -> np.ndarray:
        """The difficulties that are shown: at each, a student of that level has an even chance."""
        return self.difficulty + self.shift[:, None].astype(np.float32)

    def for_newcomers(self) -> Survey:
        """For students who are not in the survey, and so need leaving out of nothing."""
        arrays = (value for name, value in vars(self).items() if name != "scale")
        return Survey(self.scale, *(np.broadcast_to(a[EVERYONE], a.shape) for a in arrays))

    def to_bytes(self) -> bytes:
        arrays = {name: value for name, value in vars(self).items() if name != "scale"}
        return safetensors.numpy.save(arrays | {"scale": np.array(self.scale.value)})

    @classmethod
    def from_bytes(cls, data: bytes) -> Survey:
        arrays = safetensors.numpy.load(data)
        return cls(Scale(tuple(arrays.pop("scale").tolist())), **arrays)


def sums_by_view(cell: np.ndarray, values: np.ndarray | None, size: int = 1) -> np.ndarray:
    """`cell` is fold * size + index. Gives each view's sums, flat, without the view's own fold."""
    by_fold = np.bincount(cell, values, (FOLDS + 1) * size).reshape(FOLDS + 1, size)
    return (by_fold.sum(0) - by_fold).ravel()


def choose_scale(course: Course) -> Scale:
    is_rated = ~np.isnan(course.problems.rating)
    worked_on = np.union1d(course.submissions.problem, course.offers.problem).astype(int)
    is_rated = is_rated[worked_on] if len(worked_on) else is_rated
    return Scale.RATED if len(is_rated) and is_rated.mean() >= RATED_SHARE else Scale.COURSE


def link(scale: Scale, was_offered: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The slope and bias that turn level minus difficulty into a trial's logit."""
    is_chosen = ~was_offered & (scale is Scale.RATED)
    return np.where(is_chosen, CHOSEN_SLOPE, 1.0), is_chosen * CHOSEN_BIAS


def _prior(course: Course, scale: Scale) -> tuple[np.ndarray, np.ndarray]:
    rating, estimate = (
        Scale.RATED.logits(a) for a in (course.problems.rating, course.problems.estimate)
    )
    label = np.where(np.isnan(rating), estimate, rating)
    is_labelled = ~np.isnan(label)
    typical = float(np.median(label[is_labelled])) if is_labelled.any() else 0.0
    label = np.where(is_labelled, label, typical)
    if scale is Scale.COURSE:
        # Only the order of labels carries over to a class of its own, and weakly.
        return (label - typical) * CHOSEN_SLOPE, np.full(len(label), USUAL_PROBLEM_VARIANCE)
    doubt = np.where(is_labelled, _ESTIMATE_VARIANCE, _UNKNOWN_VARIANCE)
    return label, np.where(np.isnan(rating), doubt, 0.0)


def _difficulties(timeline: Timeline, fold: np.ndarray, scale: Scale) -> tuple[np.ndarray, ...]:
    prior, variance = _prior(timeline.course, scale)
    trials = timeline.trials(scale)
    is_open = variance[timeline.problem[trials.event]] > 0
    ability, shifts = None, np.zeros((FOLDS + 1, 2))
    if 2 * is_open.sum() < len(trials):
        # Rated problems fix each student's ability, once; the rest are placed against it.
        rated, trials = trials[~is_open], trials[is_open]
        ability = _fit_rasch(timeline, rated, scale, prior, variance, shifts[0])[2]
        shifts = _link_shifts(timeline, rated, fold[rated.event], ability, prior)
    fits = [
        _fit_rasch(
            timeline, trials[fold[trials.event] != view], scale, prior, variance, shift, ability
        )
        for view, shift in enumerate(shifts)
    ]
    return tuple(np.array([fit[part] for fit in fits], np.float32) for part in range(3))


def _paces(
    timeline: Timeline, fold: np.ndarray, difficulty: np.ndarray, ability: np.ndarray
) -> np.ndarray:
    rows = np.flatnonzero(~np.isnan(timeline.solve_minutes))
    problem, student = timeline.problem[rows], timeline.student[rows]
    paces = pace_of(timeline.solve_minutes[rows], difficulty[:, problem], ability[:, student])
    counts = fold[rows] != np.arange(FOLDS + 1)[:, None]
    return ((paces * counts).sum(1) + 5 * USUAL_PACE) / (counts.sum(1) + 5)


def _link_shifts(
    timeline: Timeline, rated: Trials, fold: np.ndarray, ability: np.ndarray, rating: np.ndarray
) -> np.ndarray:
    """Per view, how much better chosen and offered trials go in this class than `link` says.

    Without it, a class that gives up sooner than most would make each unrated problem look hard.
    """
    slope, bias = link(Scale.RATED, rated.was_offered)
    gap = ability[timeline.student[rated.event]] - rating[timeline.problem[rated.event]]
    chance, cell = expit(slope * gap + bias), 2 * fold + rated.was_offered
    surprise = sums_by_view(cell, rated.solved - chance, 2)
    return (surprise / (sums_by_view(cell, chance * (1 - chance), 2) + 4)).reshape(-1, 2)


def _fit_rasch(
    timeline: Timeline,
    trials: Trials,
    scale: Scale,
    prior: np.ndarray,
    variance: np.ndarray,
    shift: np.ndarray,
    known_ability: np.ndarray | None = None,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Most probable difficulties, their variances, and abilities, by damped Newton steps."""
    student, problem = timeline.student[trials.event], timeline.problem[trials.event]
    slope, bias = link(scale, trials.was_offered)
    bias = bias + shift[trials.was_offered.astype(int)]
    if scale is Scale.COURSE:
        prior = prior - logit((trials.solved.sum() + 2) / (len(trials) + 3))
    ability = np.zeros(len(timeline.starts)) if known_ability is None else known_ability
    difficulty, doubt = prior, variance

    def pull(index: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
        chance = expit(slope * (ability[student] - difficulty[problem]) + bias)
        surprise, information = slope * (trials.solved - chance), slope**2 * chance * (1 - chance)
        return np.bincount(index, surprise, size), np.bincount(index, information, size)

    for _ in range(8):
        if known_ability is None:
            surprise, information = pull(student, len(ability))
            step = (surprise - ability / _ABILITY_VARIANCE) / (information + 1 / _ABILITY_VARIANCE)
            ability = ability + step.clip(-1.5, 1.5)
        surprise, information = pull(problem, len(prior))
        step = (prior - difficulty - variance * surprise) / (1 + variance * information)
        difficulty, doubt = (
            difficulty + step.clip(-1.5, 1.5),
            variance / (1 + variance * information),
        )
        if scale is Scale.COURSE:
            squares = ((difficulty - prior) ** 2 + doubt)[information > 0]
            variance = np.full(len(prior), _variance_of(squares, USUAL_PROBLEM_VARIANCE))
    return difficulty, doubt, ability


def _newcomer_variance(scale: Scale, ability: np.ndarray) -> float:
    if scale is Scale.RATED:
        return _RATED_STUDENT_VARIANCE
    # A student with no trials in this view is left at exactly zero.
    return _variance_of(ability[ability != 0] ** 2, _USUAL_STUDENT_VARIANCE)


def _variance_of(squares: np.ndarray, usual: float) -> float:
    return float(squares.sum() + _USUAL_COUNT * usual) / (len(squares) + _USUAL_COUNT)


def _results(timeline: Timeline, fold: np.ndarray) -> np.ndarray:
    problem_count = len(timeline.course.problems.keys)
    cell = fold * problem_count + timeline.problem

    def total(rows: np.ndarray, values: np.ndarray | None = None) -> np.ndarray:
        weights = None if values is None else values[rows]
        return sums_by_view(cell[rows], weights, problem_count).reshape(FOLDS + 1, problem_count)

    def rate(rows: np.ndarray, values: np.ndarray, weight: float) -> tuple[np.ndarray, np.ndarray]:
        """Each problem's mean, shrunk towards the course's, and the course's."""
        counts, sums = total(rows), total(rows, values)
        overall = (sums.sum(1, keepdims=True) + 1) / (counts.sum(1, keepdims=True) + 2)
        return (sums + weight * overall) / (counts + weight), np.broadcast_to(overall, counts.shape)

    is_submission, is_try = timeline.kind == Kind.SUBMISSION, timeline.is_try
    success, is_first = timeline.success, timeline.is_first_try
    is_retry = is_try & ~is_first & ~timeline.was_solved
    is_failure = is_try & ~success
    students = timeline.student[is_first]
    own_rate = (np.bincount(students, success[is_first], len(timeline.starts)) + 5) / (
        np.bincount(students, minlength=len(timeline.starts)) + 10
    )
    first, course_first = rate(is_first, success, 4)
    retry, course_retry = rate(is_retry, success, 8)
    solvers = total(is_try & success & ~timeline.was_solved)
    columns = [
        logit(first),
        logit(retry),
        logit(rate(is_try & timeline.was_solved, success, 8)[0]),
        logit(course_first),
        logit(course_retry),
        *(3 * share for share in rate(is_submission, ~is_try, 20)),
        logit(rate(is_first & timeline.in_contest, success, 4)[0]),
        logit(rate(is_first & ~timeline.in_contest, success, 4)[0]),
        np.log1p(total(is_first)) / 3,
        np.log1p(total(is_retry)) / 3,
        logit((solvers + 2) / (total(is_first) + 3)) / 2,
        10 * np.subtract(*rate(is_first, own_rate[timeline.student], 4)),  # who chooses it
        2 * rate(is_first, timeline.in_contest, 2)[0],
        2 * rate(is_failure, timeline.verdict == Verdict.TOO_SLOW, 4)[0],
        2 * rate(is_failure, timeline.verdict == Verdict.PARTIAL, 4)[0],
        logit(rate(is_retry & (timeline.earlier_tries == 1), success, 6)[0]),
    ]
    return np.stack(columns, -1, dtype=np.float32)


def _first_seen(timeline: Timeline, fold: np.ndarray) -> np.ndarray:
    rows = timeline.submissions[np.isfinite(timeline.time[timeline.submissions])]
    by_fold = np.full((FOLDS + 1, len(timeline.course.problems.keys)), np.inf)
    np.minimum.at(by_fold, (fold[rows], timeline.problem[rows]), timeline.time[rows])
    views = np.stack([np.delete(by_fold, view, axis=0).min(0) for view in range(FOLDS + 1)])
    return np.where(np.isinf(views), np.nan, views)
