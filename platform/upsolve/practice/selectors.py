"""Plans are worked out when asked for, so a solved or hidden problem leaves them at once."""

import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from django.utils import timezone

from upsolve.common import frames
from upsolve.courses.models import Course
from upsolve.mastery.placement import Placement, placement_of
from upsolve.mastery.selectors import grid_of
from upsolve.practice.ladder import BANDS, PACES, build_ladder
from upsolve.practice.models import Skip
from upsolve.sets.models import ProblemSet, SetItem
from upsolve.students.models import Student
from upsolve.students.selectors import enrolled
from upsolve.submissions.selectors import touched_by

_MOST_TO_UPSOLVE = 10
_EXPORTED = {
    "student": pl.String,
    "rank": pl.Int64,
    "problem": pl.String,
    "difficulty": pl.Int64,
    "p_solve": pl.Float64,
    "reason": pl.String,
    "band": pl.String,
}


@dataclass(frozen=True)
class Plan:
    student: str
    ladder: list[dict[str, Any]]
    upsolve: list[dict[str, Any]]  # tried and not solved, likeliest first
    is_ready: bool  # false until a refresh has reached the student and the problems
    solved: int
    skipped: int

    @property
    def is_finished(self) -> bool:
        return self.is_ready and not self.ladder and not self.upsolve


@dataclass(frozen=True)
class Wish:
    """What a student asks of their ladder."""

    skill: str = ""
    pace: str = ""  # one of PACES

    @classmethod
    def of(cls, query: Any) -> Wish:
        return cls(query.get("skill", ""), query.get("pace", ""))


def plan_for(placement: Placement, student: Student, wish: Wish = Wish()) -> Plan:
    return next(_plans(placement, student.course, [student.pk], wish=wish))


def recommendations_table(course: Course) -> pl.DataFrame:
    plans = _plans(placement_of(course), course, None, most_to_upsolve=0)
    return pl.DataFrame(
        [rung | {"student": p.student} for p in plans for rung in p.ladder], _EXPORTED
    )


def _plans(
    placement: Placement,
    course: Course,
    ids: list[int] | None,
    most_to_upsolve: int = _MOST_TO_UPSOLVE,
    wish: Wish = Wish(),
) -> Iterator[Plan]:
    bank = placement.bank
    students = enrolled(course) if ids is None else course.students.filter(pk__in=ids)
    grid = grid_of(placement, students)
    touched = touched_by(course, ids)
    theirs = Skip.objects.filter(student__in=students if ids is None else ids)
    skips = frames.read(theirs, student_id=pl.Int64, problem_id=pl.Int64)
    tried, solved, skipped = (
        _by_student(placement, rows) for rows in (touched, touched.filter("solved"), skips)
    )
    skills = [skill.name for skill in bank.skills]
    is_placed, is_wanted = ~np.isnan(placement.shown), bank.is_recommendable.copy()
    is_wanted[bank.main_rows(_kept_for_exams(course))] = False
    if wish.skill in skills:
        is_wanted = is_wanted & bank.marks[:, skills.index(wish.skill)]

    def marked(rows: np.ndarray | None) -> np.ndarray:
        marks = np.zeros(len(bank) + 1, bool)  # the last takes problems newer than the bank
        marks[[] if rows is None else rows] = True
        return marks[:-1]

    for index, (student, key) in enumerate(grid.students.select("id", "key").rows()):
        is_tried, is_solved, is_skipped = (
            marked(rows.get(student)) for rows in (tried, solved, skipped)
        )
        counts = int((is_solved & bank.is_visible).sum()), int(is_skipped.sum())
        if not grid.is_traced[index]:
            yield Plan(key, [], [], not len(bank), *counts)
            continue
        profile = grid.profile(index)
        p_solve = grid.chances(slice(None), slice(index, index + 1))[0]
        is_open = is_wanted & ~is_solved & ~is_skipped
        seed = zlib.crc32(key.encode())
        rungs = build_ladder(
            p_solve,
            is_open & ~is_tried,
            placement.variance[-1],
            bank.shares,
            skills,
            profile,
            seed,
            PACES.get(wish.pace, BANDS),
        )
        ladder = [
            entry_of(placement, rung.row, rung.p_solve)
            | {
                "rank": rank,
                "band": rung.band.name,
                "reason": rung.reason,
                "plain_reason": rung.opening,
            }
            for rank, rung in enumerate(rungs, 1)
        ]
        unsolved = np.flatnonzero(is_open & is_tried & is_placed)
        unsolved = unsolved[np.argsort(-p_solve[unsolved], kind="stable")[:most_to_upsolve]]
        upsolve = [entry_of(placement, row, p_solve[row]) for row in unsolved.tolist()]
        yield Plan(key, ladder, upsolve, bool(ladder) or bool(is_placed[is_open].all()), *counts)


def _kept_for_exams(course: Course) -> np.ndarray:
    """Problems of an exam that is a draft or not yet over, which practice must not give away."""
    items = SetItem.objects.filter(
        problem_set__course=course, problem_set__kind=ProblemSet.Kind.EXAM
    )
    now, rows = timezone.now(), items.values_list("problem", "problem_set__round__ends_at")
    return np.fromiter((problem for problem, ends in rows if not ends or ends > now), int)


def _by_student(placement: Placement, pairs: pl.DataFrame) -> dict[int, np.ndarray]:
    student, problem = pairs["student_id"].to_numpy(), pairs["problem_id"].to_numpy()
    order = np.argsort(student, kind="stable")
    students, starts = np.unique(student[order], return_index=True)
    groups = np.split(placement.bank.main_rows(problem[order]), starts)[1:]
    return dict(zip(students.tolist(), groups, strict=True))


def entry_of(placement: Placement, row: int, p_solve: float) -> dict[str, Any]:
    problem = placement.bank.rows.row(row, named=True)
    return {
        "id": problem["id"],
        "problem": problem["key"],
        "title": problem["name"],
        "url": problem["url"],
        "skills": placement.bank.skill_names(row),
        "difficulty": None if np.isnan(placement.shown[row]) else int(placement.shown[row]),
        "p_solve": round(float(p_solve), 4),
    }
