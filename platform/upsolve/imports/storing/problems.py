import json
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import polars as pl
from django.db.models import QuerySet

from upsolve.imports.storing.staging import Staging, last_given
from upsolve.imports.tables import ROW, fail
from upsolve.problems.models import Problem, Skill, TwinId

SPECIAL_TAG = "*special"
# What a course's problem takes from the catalogue when it has none of its own.
_INHERITED = (
    "title", "url", "rating", "statement", "samples", "solution", "solution_language",
    "time_limit_ms", "memory_limit_mb", "is_special",
)  # fmt: skip
_FIELDS = (*_INHERITED, "judge", "max_score", "is_hidden", "catalogue_entry_id")
_Tagging = Problem.skills.through


def store_problems(
    staging: Staging, rows: pl.DataFrame | None, mentioned: Iterable[str]
) -> dict[str, int]:
    """Also creates problems that are only `mentioned` in other records. Returns every id."""
    given = (
        {}
        if rows is None
        else {r["problem"]: _tidy(r) for r in last_given(rows, "problem").to_dicts()}
    )
    own = (
        staging.own(Problem) if staging.course else staging.own(Problem).filter(judge=staging.judge)
    )
    problems = {problem.key: problem for problem in own}
    stored_skills = _skills_by_problem(own)
    catalogue = _Catalogue()
    new, tagged, updated = [], {}, set()
    for key in dict.fromkeys([*given, *mentioned]):
        row, stored = dict(given.get(key, {})), problems.get(key)
        row["judge"] = (
            (staging.course and (row.get("judge") or (stored and stored.judge)))
            or staging.judge
            or None
        )
        old_skills = stored_skills[stored.pk] if stored else set()
        if staging.course and row["judge"]:
            catalogue.fill_in(row, key, stored, bool(old_skills))
        fields = {name: row[name] for name in _FIELDS if row.get(name) is not None}
        if stored is None:
            new.append(staging.new(Problem, key=key, **fields))
        elif staging.change(stored, fields):
            updated.add(key)
        if row.get("skills") and set(row["skills"]) != old_skills:
            tagged[key] = row["skills"]
    Problem.objects.bulk_create(new, batch_size=500)
    ids = {problem.key: problem.pk for problem in (*problems.values(), *new)}

    retagged = [ids[key] for key in tagged if stored_skills[ids[key]]]
    staging.on_publish(_tag, staging, {ids[key]: names for key, names in tagged.items()}, retagged)
    staging.added += sum(problem.key in given for problem in new)
    staging.updated += len((updated | tagged.keys()) & problems.keys() & given.keys())
    staging.touches_everyone |= bool(new or updated or tagged)
    return ids


def _tidy(row: dict[str, Any]) -> dict[str, Any]:
    if skills := row["skills"]:
        row["is_special"] = SPECIAL_TAG in skills or None
        row["skills"] = [name for name in skills if name != SPECIAL_TAG]
    return row | {"samples": row["samples"] and json.loads(row["samples"])}


def _skills_by_problem(problems: QuerySet[Problem]) -> dict[int, set[str]]:
    skills = defaultdict(set)
    for problem, name in _Tagging.objects.filter(problem__in=problems).values_list(
        "problem", "skill__name"
    ):
        skills[problem].add(name)
    return skills


class _Catalogue:
    def __init__(self) -> None:
        self._entries: dict[str, dict[str, Problem]] = {}
        self._skills: dict[int, set[str]] = {}

    def fill_in(
        self, row: dict[str, Any], key: str, stored: Problem | None, has_skills: bool
    ) -> None:
        if row["judge"] not in self._entries:
            entries = Problem.objects.filter(course=None, judge=row["judge"])
            self._entries[row["judge"]] = {entry.key: entry for entry in entries}
            self._skills |= _skills_by_problem(entries)
        if entry := self._entries[row["judge"]].get(key):
            row["catalogue_entry_id"] = entry.pk
            for name in _INHERITED:
                if row.get(name) is None and not getattr(stored, name, None):
                    row[name] = getattr(entry, name)
            if not row.get("skills") and not has_skills:
                row["skills"] = self._skills.get(entry.pk)


def _tag(staging: Staging, skills_by_problem: dict[int, list[str]], retagged: list[int]) -> None:
    skills = {
        name: Skill.objects.get_or_create(course=staging.course, name=name)[0].pk
        for name in sorted({name for names in skills_by_problem.values() for name in names})
    }
    for problem in retagged:
        _Tagging.objects.filter(problem=problem).delete()
    _Tagging.objects.bulk_create(
        _Tagging(problem_id=problem, skill_id=skills[name])
        for problem, names in skills_by_problem.items()
        for name in names
    )


def store_twins(staging: Staging, rows: pl.DataFrame) -> None:
    stored = {twin.alias: twin for twin in TwinId.objects.filter(course=staging.course)}
    new = []
    for row in last_given(rows, "alias").to_dicts():
        if row["alias"] == row["problem"]:
            fail(row["file"], row[ROW], f"“{row['alias']}” is given as its own twin")
        if row["alias"] not in stored:
            new.append(TwinId(course=staging.course, alias=row["alias"], key=row["problem"]))
        elif staging.change(stored[row["alias"]], {"key": row["problem"]}):
            staging.updated += 1
            staging.touches_everyone = True
    staging.on_publish(TwinId.objects.bulk_create, new)
    staging.added += len(new)
    staging.touches_everyone |= bool(new)
