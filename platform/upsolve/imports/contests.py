"""Works out twins, and who was offered what, from what is stored of Codeforces rounds."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from django.db.models import F, Q

from upsolve.common.judges import Judge
from upsolve.courses.models import Course
from upsolve.imports.tables import Kind, Table
from upsolve.problems.models import Contest, Problem
from upsolve.submissions.models import Submission

_NAME = "Codeforces rounds"
Contests = dict[str, dict[str, Any]]


def derived_tables(course: Course) -> list[Table]:
    """Only what the course does not have yet."""
    is_known = Q(course=course) | Q(course=None)
    contests: Contests = defaultdict(dict)
    stored = Contest.objects.filter(is_known).order_by(F("course").asc(nulls_first=True))
    for row in stored.values("key", "starts_at", "ends_at", "problems"):
        contests[row["key"]] |= {name: value for name, value in row.items() if value}
    problems = Problem.objects.filter(is_known, judge=Judge.CODEFORCES)
    titles = dict(problems.exclude(title="").values_list("key", "title"))
    own = set(problems.filter(course=course).values_list("key", flat=True))
    return [
        Table.of(_NAME, Kind.TWINS, list(_twins(course, contests, titles, own))),
        Table.of(_NAME, Kind.ROUNDS, list(_offers(course, contests, own))),
    ]


def _contest_of(key: str) -> str:
    return re.split(r"\D", key)[0]


def _twins(
    course: Course, contests: Contests, titles: dict[str, str], own: set[str]
) -> Iterator[dict]:
    """One name in different rounds that start together. The one that is listed is the main one."""
    groups = defaultdict(list)
    for key, title in titles.items():
        if starts_at := contests[_contest_of(key)].get("starts_at"):
            groups[title, starts_at].append(key)
    known = {key for pair in course.twin_ids.values_list("alias", "key") for key in pair}
    for keys in groups.values():
        if len(set(map(_contest_of, keys))) == len(keys) > 1 and own.intersection(keys):
            keys.sort(
                key=lambda k: (
                    k not in known,
                    k not in contests[_contest_of(k)].get("problems", ()),
                    len(k),
                    k,
                )
            )
            yield from ({"alias": key, "problem": keys[0]} for key in keys[1:] if key not in known)


def _offers(course: Course, contests: Contests, own: set[str]) -> Iterator[dict]:
    """Only for rounds whose every problem is known, or the untried would be missing."""
    sent = course.submissions.filter(
        judge=Judge.CODEFORCES, mode=Submission.Mode.CONTEST, is_team=False
    )
    pairs = sent.values_list("student__key", "problem__key").distinct()
    sittings = {(student, _contest_of(problem)) for student, problem in pairs}
    sittings -= set(course.offers.values_list("student__key", "round__key").distinct())
    met = defaultdict(set)
    for key in own:
        met[_contest_of(key)].add(key)
    for student, key in sorted(sittings):
        if {"starts_at", "ends_at", "problems"} <= (contest := contests[key]).keys():
            times = {name: contest[name].isoformat() for name in ("starts_at", "ends_at")}
            for problem in sorted(met[key].union(contest["problems"])):
                yield times | {
                    "student": student,
                    "round": key,
                    "problem": problem,
                    "judge": Judge.CODEFORCES,
                }
