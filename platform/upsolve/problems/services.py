"""An instructor's edits to problems and skills. Later imports respect them."""

import secrets
from collections.abc import Sequence
from typing import Any

from django.db import transaction
from django.db.models import QuerySet

from upsolve.common.errors import UserError, saved
from upsolve.courses.models import Course
from upsolve.courses.services import mark_stale
from upsolve.estimates.models import Estimate
from upsolve.jobs.models import Job
from upsolve.jobs.services import job_enqueue
from upsolve.problems.models import Problem, Skill

BULK_ACTIONS = {
    "tag": "Add the skill",
    "untag": "Remove the skill",
    "accept": "Accept suggested skills",
    "hide": "Hide from students",
    "show": "Show to students",
}


@transaction.atomic
def problem_save(problem: Problem, user: Any, skills: Sequence[str] | None = None) -> Problem:
    course = problem.course
    assert course
    problem.key = problem.key or f"own-{secrets.token_hex(3)}"
    problem.statement, problem.solution = (
        t.replace("\r\n", "\n") for t in (problem.statement, problem.solution)
    )
    saved(problem, "Another problem has this id.")
    if skills is not None and set(skills) != set(map(str, problem.skills.all())):
        problem.skills.set(skills_add(course, skills))
        course.problems.filter(pk=problem.pk).update(has_own_skills=True)
    mark_stale(course)
    if problem.statement:
        job_enqueue(course, Job.Kind.ESTIMATE, user, problem.pk)
    return problem


@transaction.atomic
def problem_delete(problem: Problem) -> None:
    if problem.submissions.exists() or problem.offers.exists():
        raise UserError("Students have worked on this problem, or were set it. Hide it instead.")
    problem.delete()
    if problem.course:
        mark_stale(problem.course)


@transaction.atomic
def problems_change(
    course: Course, problems: QuerySet[Problem], action: str, skill: str = ""
) -> int:
    if action not in BULK_ACTIONS or (action in ("tag", "untag") and not skill.strip()):
        raise UserError("Choose what to do, and name the skill if it needs one.")
    chosen = list(problems.values_list("pk", flat=True))
    if action == "accept":
        suggested = Estimate.objects.filter(problem__in=problems).values_list("problem", "skills")
        chosen = _tag(course, {problem: names for problem, names in suggested if names})
    elif action == "tag":
        _tag(course, dict.fromkeys(chosen, (skill,)))
    elif action == "untag":
        problems.update(has_own_skills=True)
        Problem.skills.through.objects.filter(
            problem__in=problems, skill__name=skill.strip()
        ).delete()
    else:
        problems.update(is_hidden=action == "hide")
    mark_stale(course)
    return len(chosen)


def _tag(course: Course, names_by_problem: dict[int, Any]) -> list[int]:
    wanted = sorted({name for names in names_by_problem.values() for name in names})
    skills, through = (
        dict(zip(wanted, skills_add(course, wanted), strict=True)),
        Problem.skills.through,
    )
    pairs = [
        through(problem_id=pk, skill=skills[n]) for pk, own in names_by_problem.items() for n in own
    ]
    through.objects.bulk_create(pairs, ignore_conflicts=True)
    Problem.objects.bulk_update(
        [Problem(pk=pk, has_own_skills=True) for pk in names_by_problem], ["has_own_skills"], 500
    )
    return list(names_by_problem)


@transaction.atomic
def skills_add(course: Course, names: Sequence[str]) -> list[Skill]:
    """Finds each skill, in any letter case, or creates it."""
    known = {skill.name.casefold(): skill for skill in course.skills.all()}
    for name in map(str.strip, names):
        if name.casefold() not in known:
            known[name.casefold()] = saved(Skill(course=course, name=_checked(name)))
            course.tag_rules.filter(tag=name).delete()
            mark_stale(course)
    return [known[name.strip().casefold()] for name in names]


def _checked(name: str) -> str:
    if ";" in name or name.casefold() == "overall":
        raise UserError("A skill cannot be named “overall”, or have a semicolon in its name.")
    return name


@transaction.atomic
def skill_rename(skill: Skill, name: str) -> Skill:
    """Renaming to another skill's name merges the two. Imports map the old name to the new."""
    course, old = skill.course, skill.name
    assert course
    if (name := _checked(name.strip())) == old:
        return skill
    if into := course.skills.filter(name__iexact=name).exclude(pk=skill.pk).first():
        into.problems.add(*skill.problems.values_list("pk", flat=True))
        into.is_taught |= skill.is_taught
        skill.rules.update(skill=into)
        skill.delete()
        skill = into
    else:
        skill.name = name
    saved(skill)
    course.tag_rules.filter(tag=skill.name).delete()
    course.tag_rules.update_or_create(tag=old, defaults={"skill": skill})
    mark_stale(course)
    return skill


@transaction.atomic
def skill_delete(skill: Skill) -> None:
    """Imports ignore its tag from now on."""
    assert skill.course
    skill.course.tag_rules.update_or_create(tag=skill.name, defaults={"skill": None})
    skill.delete()
    mark_stale(skill.course)


@transaction.atomic
def skills_mark_taught(course: Course, skills: QuerySet[Skill], is_taught: bool) -> None:
    if skills.exclude(is_taught=is_taught).update(is_taught=is_taught):
        mark_stale(course)
