from datetime import datetime

import numpy as np
from django.db import transaction
from django.utils import timezone

from upsolve.common.errors import UserError, saved
from upsolve.courses.services import mark_stale
from upsolve.mastery.placement import placement_of
from upsolve.sets.choosing import EASIEST, HARDEST, choose, is_fresh
from upsolve.sets.models import ProblemSet, SetItem
from upsolve.sets.selectors import Outlook
from upsolve.submissions.models import Offer

MOST_PROBLEMS = 30


@transaction.atomic
def set_create(problem_set: ProblemSet, size: int) -> ProblemSet:
    saved(problem_set)
    shares = np.linspace(EASIEST, HARDEST, size).tolist()
    chosen = choose(placement_of(problem_set.course), problem_set, shares)
    if len(chosen) < size and problem_set.course.is_stale:
        raise UserError("The course's figures are still being worked out. Try again in a moment.")
    for problem in chosen:
        problem_set.items.create(problem_id=problem)
    return problem_set


def _draft(problem_set: ProblemSet) -> Outlook:
    if ProblemSet.objects.select_for_update().get(pk=problem_set.pk).round_id:
        raise UserError("A published set cannot be changed. Withdraw it first.")
    return Outlook(problem_set, placement_of(problem_set.course))


@transaction.atomic
def set_add(problem_set: ProblemSet, name: str) -> None:
    """By id or title. An exam may take any of the course's problems, hidden ones too."""
    outlook, problems = _draft(problem_set), problem_set.course.problems
    found = list(problems.filter(key=name) or problems.filter(title__iexact=name)[:2])
    if len(found) != 1:
        raise UserError(
            f"{'Several problems are' if found else 'No problem is'} called “{name}”. Give its id."
        )
    rows = outlook.placement.bank.main_rows(np.array([found[0].pk]))
    if rows[0] in outlook.rows or len(outlook.rows) >= MOST_PROBLEMS:
        raise UserError(f"The set has that problem or its twin, or has {MOST_PROBLEMS} already.")
    if not problem_set.is_exam and not is_fresh(outlook.placement, outlook.students, rows)[0]:
        raise UserError("That problem is hidden or untaught, or someone has solved or skipped it.")
    problem_set.items.create(problem=found[0])


@transaction.atomic
def item_remove(item: SetItem, swaps: bool) -> None:
    problem_set = item.problem_set
    outlook = _draft(problem_set)
    share = outlook.expected[outlook.items.index(item)] / max(len(outlook.grid.students), 1)
    problem_set.swapped_out.append(item.problem_id)
    problem_set.save(update_fields=["swapped_out"])
    if swaps:
        if not (others := choose(outlook.placement, problem_set, [share])):
            raise UserError("No other problem in these skills is new to all of these students.")
        problem_set.items.create(problem_id=others[0])
    item.delete()


@transaction.atomic
def set_publish(problem_set: ProblemSet, starts_at: datetime | None, ends_at: datetime) -> None:
    """Fixes the forecast, and records who was offered what."""
    outlook, course, starts_at = (
        _draft(problem_set),
        problem_set.course,
        starts_at or timezone.now(),
    )
    if ends_at <= starts_at:
        raise UserError("The deadline must come after the start.")
    if not outlook.items or not len(outlook.grid.students):
        raise UserError("A set needs problems and students.")
    if not outlook.is_ready:
        raise UserError("The forecast is still being worked out. Try again in a moment.")
    spent = [problem["title"] for problem in outlook.problems() if not problem["is_fresh"]]
    if spent and not problem_set.is_exam:
        raise UserError(f"Swap {spent[0]} first: it has since been solved, skipped or hidden.")
    problem_set.round = course.rounds.create(
        key=f"set-{problem_set.pk}", starts_at=starts_at, ends_at=ends_at
    )
    problem_set.save(update_fields=["round"])
    for item, expected in zip(outlook.items, outlook.expected.tolist(), strict=True):
        problem_set.items.filter(pk=item.pk).update(forecast=expected)
    Offer.objects.bulk_create(
        Offer(
            course=course, round=problem_set.round, student_id=student, problem_id=item.problem_id
        )
        for student in outlook.grid.students["id"]
        for item in outlook.items
    )
    if ends_at < timezone.now():
        mark_stale(course)


@transaction.atomic
def set_withdraw(problem_set: ProblemSet) -> None:
    """Makes it a draft again. Submissions stay; what was left unsolved no longer counts."""
    if problem_set.round:
        problem_set.round.delete()
        problem_set.round = None
        mark_stale(problem_set.course)


@transaction.atomic
def set_delete(problem_set: ProblemSet) -> None:
    set_withdraw(problem_set)
    problem_set.delete()
