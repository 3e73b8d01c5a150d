"""Elo ratings: over submissions (Pelánek 2016), and over rounds against the judge's ratings."""

import math
from collections import defaultdict

import numpy as np
from sklearn.linear_model import LogisticRegression

from benchmarks.courses import Split, accepted
from tracing.course import Course

_START, _K, _UNRATED = 1500, 40, 1900


def elo(split: Split) -> np.ndarray:
    difficulty = [0.0] * len(split.train.problems.keys)
    _play(split.train, difficulty, learns_problems=True)
    return _play(split.test, difficulty, learns_problems=False)


def _play(course: Course, difficulty: list[float], learns_problems: bool) -> np.ndarray:
    sent = course.submissions
    ability, seen = [0.0] * len(course.students), [0] * len(course.students)
    met = [0] * len(difficulty)
    chances = np.zeros(len(sent))
    order = np.argsort(sent.time, kind="stable")
    columns = order, sent.student[order], sent.problem[order], accepted(course)[order]
    for row, student, problem, won in zip(*(c.tolist() for c in columns), strict=True):
        chances[row] = chance = 1 / (1 + math.exp(difficulty[problem] - ability[student]))
        ability[student] += (won - chance) * max(0.04, 1 / (1 + 0.05 * seen[student]))
        seen[student] += 1
        if learns_problems:
            difficulty[problem] -= (won - chance) / (1 + 0.05 * met[problem])
            met[problem] += 1
    return chances


def elo_on_rounds(split: Split) -> tuple[np.ndarray, np.ndarray]:
    """The chance of each test offer, recalibrated on training students, and final ratings."""
    (train, _), (test, final) = rate_on_rounds(split.train), rate_on_rounds(split.test)
    model = LogisticRegression().fit(train / 400, split.train.offers.solved)
    return model.predict_proba(test / 400)[:, 1], final


def rate_on_rounds(course: Course) -> tuple[np.ndarray, np.ndarray]:
    """Rating and difficulty before each offer, less 1500, and each student's final rating."""
    offers = course.offers
    difficulty = np.nan_to_num(course.problems.rating, nan=_UNRATED)[offers.problem]
    sittings = defaultdict(list)
    for row in np.argsort(offers.starts, kind="stable"):
        sittings[offers.student[row], offers.starts[row]].append(row)
    rating, before = np.full(len(course.students), float(_START)), np.zeros(len(offers))
    for (student, _), rows in sittings.items():
        before[rows] = rating[student]
        expected = 1 / (1 + 10 ** ((difficulty[rows] - rating[student]) / 400))
        rating[student] += _K * (offers.solved[rows] - expected).sum()
    return np.column_stack([before, difficulty]) - _START, rating
