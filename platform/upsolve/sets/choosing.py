"""Which problems a set may hold, and which of them run evenly from easy to hard."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from django.db.models import Exists, OuterRef, Q, QuerySet

from upsolve.mastery.placement import Placement
from upsolve.mastery.selectors import grid_of
from upsolve.practice.models import Skip
from upsolve.problems.models import Problem
from upsolve.sets.models import ProblemSet
from upsolve.students.models import Student
from upsolve.students.selectors import enrolled
from upsolve.submissions.models import Offer, Submission
from upsolve.submissions.verdicts import Outcome

EASIEST, HARDEST = 0.85, 0.3  # the share of the audience expected to solve
_SAMPLE = 60


def audience_of(problem_set: ProblemSet) -> QuerySet[Student]:
    if problem_set.round:
        return enrolled(problem_set.course).filter(
            pk__in=problem_set.round.offers.values("student")
        )
    students = enrolled(problem_set.course)
    return students.filter(sections=problem_set.section) if problem_set.section else students


def is_fresh(placement: Placement, students: QuerySet[Student], rows: np.ndarray) -> np.ndarray:
    """Whether each is recommendable, and none of these has solved or skipped it or a twin."""
    bank = placement.bank
    is_open = (bank.is_recommendable & ~np.isnan(placement.shown))[rows]
    twins = bank.ids[np.isin(bank.main, rows[is_open])].tolist()
    # By way of the student's row, so that the database starts from the problem's submissions.
    theirs = Exists(students.filter(pk=OuterRef("student")))
    is_used: Any = Q()
    for used in (
        Submission.objects.filter(outcome=Outcome.SOLVED),
        Offer.objects.filter(solved=True),
        Skip.objects.all(),
    ):
        is_used |= Exists(used.filter(theirs, problem=OuterRef("pk")))
    ids = [
        pk
        for start in range(0, len(twins), 5000)
        for pk in Problem.objects.filter(is_used, pk__in=twins[start : start + 5000]).values_list(
            "pk", flat=True
        )
    ]
    return is_open & ~np.isin(rows, bank.main_rows(np.array(ids, int)))


def choose(placement: Placement, problem_set: ProblemSet, shares: Sequence[float]) -> list[int]:
    """Problem ids, one near each of the expected `shares`, varied in skill. There may be fewer."""
    bank, students = placement.bank, audience_of(problem_set)
    # Another draft may be an exam, which practice must not give away.
    taken = problem_set.course.sets.filter(
        kind=ProblemSet.Kind.EXAM
    ) | problem_set.course.sets.filter(pk=problem_set.pk)
    ids = [
        *taken.exclude(items=None).values_list("items__problem", flat=True),
        *problem_set.swapped_out,
    ]
    is_free = ~np.isin(np.arange(len(bank)), bank.main_rows(np.array(ids, int)))
    wanted = np.array([skill.name in problem_set.skills for skill in bank.skills], bool)
    rows = np.flatnonzero(is_free & (bank.marks[:, wanted].any(1) | (not problem_set.skills)))
    rows = rows[is_fresh(placement, students, rows)]
    pks = list(
        students.filter(mastery__isnull=False)
        .order_by("mastery__ability")
        .values_list("pk", flat=True)
    )
    if not pks:
        return []
    sample = students.filter(pk__in=pks[:: -(-len(pks) // _SAMPLE)])
    expected = grid_of(placement, sample).chances(rows).mean(0)
    cost, chosen = placement.variance[-1, rows] / 50, []
    for share in shares[: len(rows)]:
        best = int(np.argmin(np.abs(expected - share) + cost))
        chosen.append(int(bank.ids[rows[best]]))
        cost += 0.04 * bank.shares[rows] @ bank.marks[rows[best]]
        cost[best] = np.inf
    return chosen
