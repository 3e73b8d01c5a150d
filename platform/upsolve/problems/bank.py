"""A course's problems as arrays, with twins resolved. Kept in memory until the course changes."""

from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

import numpy as np
import polars as pl
lazy from scipy.sparse import coo_array, csgraph  # 30 MB, which a course without twins is spared

from tracing.profiles import skill_shares
from upsolve.common import frames
from upsolve.common.caching import LatestOnly
from upsolve.courses.models import Course
from upsolve.problems.models import Problem, Skill, TwinId

_LABELS = ("rating", "rating_override", "estimate__rating")


@dataclass(frozen=True)
class Bank:
    """One row per problem, in order of id. Twins share their labels, skills and visibility."""

    rows: pl.DataFrame
    skills: list[Skill]
    marks: np.ndarray  # (problems, skills)
    main: np.ndarray  # the row that stands for each problem and its twins

    def __len__(self) -> int:
        return len(self.rows)

    @cached_property
    def ids(self) -> np.ndarray:
        return self.rows["id"].to_numpy()

    @cached_property
    def shares(self) -> np.ndarray:
        return skill_shares(self.marks)

    @cached_property
    def is_main(self) -> np.ndarray:
        return self.main == np.arange(len(self))

    @cached_property
    def is_visible(self) -> np.ndarray:
        return self.is_main & ~self.rows["is_hidden"].to_numpy()

    @cached_property
    def is_recommendable(self) -> np.ndarray:
        is_taught = np.array([skill.is_taught for skill in self.skills], bool)
        needs_untaught = self.marks[:, ~is_taught].any(1) & is_taught.any()
        return self.is_visible & ~self.rows["is_special"].to_numpy() & ~needs_untaught

    def main_rows(self, problem_ids: np.ndarray) -> np.ndarray:
        """-1 for a problem that came after the bank was read."""
        return np.append(self.main, [-1])[find(self.ids, problem_ids)]

    def skill_names(self, row: int) -> list[str]:
        return [self.skills[index].name for index in np.flatnonzero(self.marks[row])]


def find(known: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """Where each wanted id stands among the known ones, or -1."""
    if not len(known):
        return np.full(len(wanted), -1)
    order = np.argsort(known, kind="stable")
    found = order[np.searchsorted(known[order], wanted).clip(max=len(known) - 1)]
    return np.where(known[found] == wanted, found, -1)


def bank_of(course: Course) -> Bank:
    return _load(course.pk, course.created_at, course.shared_revision)


@LatestOnly
def _load(course: int, created_at: datetime, revision: int) -> Bank:
    rows = frames.read(
        Problem.objects.filter(course=course).order_by("id"),
        id=pl.Int64,
        **dict.fromkeys(("key", "title", "url"), pl.String),
        **dict.fromkeys((*_LABELS, "max_score"), pl.Float64),
        **dict.fromkeys(("is_hidden", "is_special"), pl.Boolean),
    )
    skills = sorted(Skill.objects.filter(course=course), key=lambda skill: skill.name.casefold())
    tagging = Problem.skills.through.objects.filter(skill__course=course)
    pairs = frames.read(tagging, problem_id=pl.Int64, skill_id=pl.Int64).to_numpy()
    row, column = (
        find(rows["id"].to_numpy(), pairs[:, 0]),
        find(np.array([s.pk for s in skills]), pairs[:, 1]),
    )
    is_known = (row >= 0) & (column >= 0)
    main = _main_rows(
        rows["key"].to_list(),
        list(TwinId.objects.filter(course=course).values_list("alias", "key")),
    )
    marks = np.zeros((len(rows), len(skills)), bool)
    marks[main[row[is_known]], column[is_known]] = True

    labels = (pl.col(name).fill_null(pl.col(name).max().over("main")) for name in _LABELS)
    rows = rows.with_columns(main=main).with_columns(
        *labels,
        pl.col("is_hidden", "is_special").any().over("main"),
        name=pl.when(pl.col("title") == "").then("key").otherwise("title"),
    )
    return Bank(rows, skills, marks[main], main)


def _main_rows(keys: list[str], twins: list[tuple[str, str]]) -> np.ndarray:
    """Follows chains of twins, even through ids that the course has no problem for."""
    index = {key: row for row, key in enumerate(keys)}
    edges = np.array(
        [[index.setdefault(key, len(index)) for key in pair] for pair in twins], int
    ).reshape(-1, 2)
    if not len(edges):
        return np.arange(len(keys))
    graph = coo_array((np.ones(len(edges)), edges.T), shape=(len(index), len(index)))
    group = csgraph.connected_components(graph, directed=False)[1][: len(keys)]
    preferred = np.argsort(np.isin(np.arange(len(keys)), edges[:, 0]), kind="stable")
    return preferred[find(group[preferred], group)]
