"""What the tracer reads: a course's problems, submissions and offers, as arrays.

Students, problems and skills are referred to by their index. Times are Unix seconds.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, fields, replace
from enum import IntEnum
from typing import Any, Self

import numpy as np

Progress = Callable[[str, int, int], None]
"""Called with a stage's name, the steps done and the steps in all."""


def no_progress(stage: str, done: int, total: int) -> None:
    return None


class Verdict(IntEnum):
    ACCEPTED = 0
    PARTIAL = 1
    WRONG = 2
    TOO_SLOW = 3
    CRASHED = 4
    NOT_COMPILED = 5


@dataclass(frozen=True)
class Columns:
    """Arrays of one length."""

    def __len__(self) -> int:
        return len(getattr(self, fields(self)[0].name))

    def __getitem__(self, rows: np.ndarray) -> Self:
        return replace(self, **{f.name: getattr(self, f.name)[rows] for f in fields(self)})

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        return cls(*(np.concatenate([getattr(p, f.name) for p in parts]) for f in fields(cls)))


@dataclass(frozen=True)
class Submissions(Columns):
    """A student's own judged work only. Equal or missing times keep the order given here."""

    student: np.ndarray
    problem: np.ndarray
    verdict: np.ndarray
    score: np.ndarray  # 0..1, or NaN
    time: np.ndarray  # or NaN, which counts as before any known time
    in_contest: np.ndarray


@dataclass(frozen=True)
class Offers(Columns):
    """Problems set in a finished contest or assignment that the student took part in."""

    student: np.ndarray = field(default_factory=lambda: np.zeros(0, int))
    problem: np.ndarray = field(default_factory=lambda: np.zeros(0, int))
    starts: np.ndarray = field(default_factory=lambda: np.zeros(0))
    ends: np.ndarray = field(default_factory=lambda: np.zeros(0))
    solved: np.ndarray = field(default_factory=lambda: np.zeros(0, bool))


@dataclass(frozen=True)
class Problems:
    keys: list[str]
    skills: list[str]
    marks: np.ndarray  # (problems, skills), true where the problem needs the skill
    rating: np.ndarray  # on the Codeforces scale, or NaN
    estimate: np.ndarray  # a guess at the rating, or NaN


@dataclass(frozen=True)
class Course:
    students: list[str]
    problems: Problems
    submissions: Submissions
    offers: Offers = field(default_factory=Offers)

    @classmethod
    def joined(cls, parts: Sequence[Course]) -> Course:
        """From parts with the same problems and different students."""
        firsts = np.cumsum([0, *(len(part.students) for part in parts[:-1])])

        def renumbered(name: str) -> list[Any]:
            tables = zip((getattr(part, name) for part in parts), firsts, strict=True)
            return [replace(rows, student=rows.student + first) for rows, first in tables]

        return cls(
            [student for part in parts for student in part.students],
            parts[0].problems,
            Submissions.joined(renumbered("submissions")),
            Offers.joined(renumbered("offers")),
        )

    def keep(self, submissions: np.ndarray, offers: np.ndarray) -> Course:
        return replace(self, submissions=self.submissions[submissions], offers=self.offers[offers])

    def only(self, students: np.ndarray) -> Course:
        """The course of these students alone, renumbered in the order given."""
        index = np.full(len(self.students), -1)
        index[students] = np.arange(len(students))
        kept = self.keep(index[self.submissions.student] >= 0, index[self.offers.student] >= 0)
        return Course(
            [self.students[student] for student in students],
            self.problems,
            replace(kept.submissions, student=index[kept.submissions.student]),
            replace(kept.offers, student=index[kept.offers.student]),
        )

    def latest(self, share: float, after: float = -np.inf) -> tuple[np.ndarray, np.ndarray]:
        """Marks the last share of submissions and the offers among them, all later than `after`."""
        time, student = self.submissions.time, self.submissions.student
        if len(time) and not np.isnan(time).any():
            cutoff = max(np.quantile(time, 1 - share, method="lower"), after)
            return time > cutoff, self.offers.ends > cutoff
        # Without one clock, "last" can only mean last in each student's own work.
        order = np.lexsort((np.nan_to_num(time, nan=-np.inf), student))
        counts = np.bincount(student)
        remaining = np.empty(len(order))
        remaining[order] = counts.cumsum()[student[order]] - np.arange(len(order))
        return remaining <= share * counts[student], np.zeros(len(self.offers), bool)
