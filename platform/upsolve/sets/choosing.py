"""Which problems a set may hold, and which of them run evenly from easy to hard."""

from collections.abc import Sequence

import numpy as np
from django.db.models import QuerySet

from upsolve.mastery.placement import Placement
from upsolve.mastery.selectors import grid_of
from upsolve.practice.models import Skip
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


def is_fresh(placement: Placement, students: QuerySet[Student]) -> np.ndarray:
    """Recommendable problems that none of the students has solved or skipped, under any id."""
    used = (
        Submission.objects.filter(student__in=students, outcome=Outcome.SOLVED),
        Offer.objects.filter(student__in=students, solved=True),
        Skip.objects.filter(student__in=students),
    )
    ids = [pk for rows in used for pk in rows.values_list("problem", flat=True).distinct()]
    bank = placement.bank
    is_used = np.isin(np.arange(len(bank)), bank.main_rows(np.array(ids, int)))
    return bank.is_recommendable & ~is_used & ~np.isnan(placement.shown)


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
    is_free = is_fresh(placement, students) & ~np.isin(
        np.arange(len(bank)), bank.main_rows(np.array(ids, int))
    )
    wanted = np.array([skill.name in problem_set.skills for skill in bank.skills], bool)
    rows = np.flatnonzero(is_free & (bank.marks[:, wanted].any(1) | (not problem_set.skills)))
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
