import json
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import polars as pl
from django.db.models import QuerySet

from upsolve.imports.storing.staging import Staging, last_given
from upsolve.imports.tables import ROW, Kind, fail
from upsolve.problems.models import Contest, Problem, Skill, TagRule, TwinId

SPECIAL_TAG = "*special"
_FEW = 500  # problems to look up by key, rather than reading the whole bank
# What a course's problem takes from the catalogue when it has none of its own.
_INHERITED = (
    "title", "url", "rating", "statement", "samples", "solution", "solution_language",
    "time_limit_ms", "memory_limit_mb", "is_special",
)  # fmt: skip
_FIELDS = (*_INHERITED, "judge", "level", "max_score", "is_hidden", "catalogue_entry_id")
_Tagging = Problem.skills.through


def store_problems(
    staging: Staging, rows: pl.DataFrame | None, mentioned: dict[str, str | None]
) -> dict[str, int]:
    """Also creates problems that are only `mentioned`, with their judge. Returns their ids."""
    listed = [] if rows is None else last_given(rows, "problem").to_dicts()
    given = {row["problem"]: _tidy(row) for row in listed}
    keys = list(dict.fromkeys([*given, *mentioned]))
    own = _among(staging.own(Problem), keys)
    own = own if staging.course else own.filter(judge=staging.judge)
    problems, stored_skills = {problem.key: problem for problem in own}, _skills_by_problem(own)
    rules = dict(TagRule.objects.filter(course=staging.course).values_list("tag", "skill__name"))
    catalogue = _Catalogue(keys)
    new, tagged, updated = [], {}, set()
    for key in keys:
        row, stored = dict(given.get(key, {})), problems.get(key)
        judge = row.get("judge") or (stored and stored.judge) or mentioned.get(key)
        row["judge"] = (staging.course and judge) or staging.judge or None
        old_skills = stored_skills[stored.pk] if stored else {}
        if staging.course and row["judge"]:
            catalogue.fill_in(row, key, stored, bool(old_skills))
        fields = {name: row[name] for name in _FIELDS if row.get(name) is not None}
        if stored is None:
            fields.setdefault("is_hidden", bool(row.get("starts_hidden")))
            new.append(staging.new(Problem, key=key, **fields))
        elif staging.change(stored, fields):
            updated.add(key)
        skills = set(filter(None, (rules.get(tag, tag) for tag in row.get("skills") or ())))
        if skills and skills != old_skills.keys() and not (stored and stored.has_own_skills):
            tagged[key] = skills
    Problem.objects.bulk_create(new, batch_size=500)
    ids = {problem.key: problem.pk for problem in (*problems.values(), *new)}

    for key in tagged.keys() & problems.keys():
        old = [*stored_skills[ids[key]].values()]
        staging.undo["linked"][Problem._meta.label].append((ids[key], "skills", old))
    retagged = [ids[key] for key in tagged if stored_skills[ids[key]]]
    staging.on_publish(_tag, staging, {ids[key]: names for key, names in tagged.items()}, retagged)
    changed = (updated | tagged.keys()) & problems.keys() & given.keys()
    staging.report.count(Kind.PROBLEMS, sum(problem.key in given for problem in new), len(changed))
    staging.report.name("New problems", list(map(str, new)))
    staging.report.name("Changed problems", [str(problems[key]) for key in sorted(changed)])
    staging.touches_everyone |= bool(new or updated or tagged)
    return ids


def _among(problems: QuerySet[Problem], keys: list[str]) -> QuerySet[Problem]:
    return problems.filter(key__in=keys) if len(keys) <= _FEW else problems


def _tidy(row: dict[str, Any]) -> dict[str, Any]:
    if skills := row["skills"]:
        row["is_special"] = SPECIAL_TAG in skills or None
        row["skills"] = [name for name in skills if name != SPECIAL_TAG]
    return row | {"samples": row["samples"] and json.loads(row["samples"])}


def _skills_by_problem(problems: QuerySet[Problem]) -> dict[int, dict[str, int]]:
    skills: dict[int, dict[str, int]] = defaultdict(dict)
    tagging = _Tagging.objects.filter(problem__in=problems)
    for problem, name, pk in tagging.values_list("problem", "skill__name", "skill"):
        skills[problem][name] = pk
    return skills


class _Catalogue:
    def __init__(self, keys: list[str]) -> None:
        self._keys = keys
        self._entries: dict[str, dict[str, Problem]] = {}
        self._skills: dict[int, dict[str, int]] = {}

    def fill_in(
        self, row: dict[str, Any], key: str, stored: Problem | None, has_skills: bool
    ) -> None:
        if row["judge"] not in self._entries:
            entries = _among(Problem.objects.filter(course=None, judge=row["judge"]), self._keys)
            self._entries[row["judge"]] = {entry.key: entry for entry in entries}
            self._skills |= _skills_by_problem(entries)
        if entry := self._entries[row["judge"]].get(key):
            row["catalogue_entry_id"] = entry.pk
            for name in _INHERITED:
                if row.get(name) is None and not getattr(stored, name, None):
                    row[name] = getattr(entry, name)
            if not row.get("skills") and not has_skills:
                row["skills"] = self._skills.get(entry.pk)


def _tag(staging: Staging, skills_by_problem: dict[int, set[str]], retagged: Iterable[int]) -> None:
    skills = {}
    for name in sorted({name for names in skills_by_problem.values() for name in names}):
        skills[name], is_new = Skill.objects.get_or_create(course=staging.course, name=name)
        staging.created([skills[name]] * is_new)
    for problem in retagged:
        _Tagging.objects.filter(problem=problem).delete()
    _Tagging.objects.bulk_create(
        _Tagging(problem_id=problem, skill=skills[name])
        for problem, names in skills_by_problem.items()
        for name in names
    )


def store_twins(staging: Staging, rows: pl.DataFrame) -> None:
    stored = {twin.alias: twin for twin in TwinId.objects.filter(course=staging.course)}
    new, updated = [], 0
    for row in last_given(rows, "alias").to_dicts():
        if row["alias"] == row["problem"]:
            fail(row["file"], row[ROW], f"“{row['alias']}” is given as its own twin")
        if row["alias"] in stored:
            updated += staging.change(stored[row["alias"]], {"key": row["problem"]})
        else:
            new.append(TwinId(course=staging.course, alias=row["alias"], key=row["problem"]))
    staging.create_on_publish(TwinId, new)
    staging.report.count(Kind.TWINS, len(new), updated)
    staging.touches_everyone |= bool(new or updated)


def store_contests(staging: Staging, rows: pl.DataFrame) -> None:
    stored = {contest.key: contest for contest in staging.own(Contest)}
    new, updated = [], 0
    for row in last_given(rows, "contest").to_dicts():
        fields = {name: row[name] for name in ("starts_at", "ends_at", "problems") if row[name]}
        if row["contest"] in stored:
            updated += staging.change(stored[row["contest"]], fields)
        else:
            new.append(staging.new(Contest, key=row["contest"], **fields))
    Contest.objects.bulk_create(new, batch_size=500)
    staging.report.count(Kind.CONTESTS, len(new), updated)
