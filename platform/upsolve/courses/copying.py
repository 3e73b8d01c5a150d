"""Copies a course for another term: its staff, skills, problems and sets, without its students."""

from collections.abc import Callable
from typing import Any

from django.db import transaction

from upsolve.accounts.models import User
from upsolve.courses.models import Course
from upsolve.courses.services import course_create
from upsolve.problems.models import Problem
from upsolve.sets.models import SetItem


@transaction.atomic
def course_copy(old: Course, user: User, title: str) -> Course:
    new = course_create(user, title, time_zone=old.time_zone, levels=old.levels)
    _copy(old.memberships.exclude(user=user), course=new)
    skills = _copy(old.skills.all(), course=new, is_taught=False)
    problems = _copy(old.problems.all(), course=new, batch=None)
    _copy(old.twin_ids.all(), course=new)
    _copy(old.contests.all(), course=new, batch=None)
    _copy(old.tag_rules.all(), course=new, skill_id=lambda rule: skills.get(rule.skill_id))
    moved: dict[str, Callable[[Any], int]] = {"problem_id": lambda row: problems[row.problem_id]}
    tagging = Problem.skills.through.objects.filter(problem__in=old.problems.all())
    _copy(tagging, **moved, skill_id=lambda row: skills[row.skill_id])
    sets = _copy(old.sets.all(), course=new, section=None, round=None)
    items = SetItem.objects.filter(problem_set__course=old)
    _copy(items, **moved, problem_set_id=lambda item: sets[item.problem_set_id], forecast=None)
    return new


def _copy(rows: Any, **changes: Any) -> dict[int, int]:
    """Gives each row's new id by its old one."""
    copies = {row.pk: row for row in rows}
    for row in copies.values():
        row.pk, row._state.adding = None, True
        for name, value in changes.items():
            setattr(row, name, value(row) if callable(value) else value)
    rows.model.objects.bulk_create(copies.values(), batch_size=500)
    return {old: row.pk for old, row in copies.items()}
