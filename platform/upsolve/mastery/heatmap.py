"""Orders a grid of mastery, and lays one page of it out for the chart and its table."""

import warnings
from functools import partial
from typing import Any

import numpy as np
import polars as pl
from django.utils.safestring import SafeString, mark_safe
lazy from scipy.cluster.vq import kmeans2  # 30 MB, which few web processes ever need

from upsolve.mastery.selectors import THIN_EVIDENCE, Grid, added_to_overall

_FEWEST_STUDENTS = 3
_MOST_GROUPS = 6


def ordered_rows(grid: Grid, values: np.ndarray, sort: str) -> list[int]:
    """By `name`, `similar`, `strongest`, or else lowest first in the column numbered `sort`."""
    if sort == "name":
        return grid.students["name"].str.to_lowercase().arg_sort().to_list()
    if sort == "similar":
        return np.lexsort((values[:, 0], groups_of(grid))).tolist()
    column = values[:, int(sort) if sort in map(str, range(len(grid.skills))) else 0]
    return np.argsort(-column if sort == "strongest" else column, kind="stable").tolist()


def groups_of(grid: Grid) -> np.ndarray:
    """Students with like levels across skills, numbered from the weakest. NaN without evidence."""
    groups, rows = np.full(len(grid.students), np.nan), grid.evidence[:, 0] > 0
    levels = added_to_overall(grid.offset[rows])
    if len(levels):
        count = min(_MOST_GROUPS, 1 + len(np.unique(levels, axis=0)) // 8)
        with warnings.catch_warnings(action="ignore"):  # of a group left empty, which is harmless
            centres, label = kmeans2(levels, count, minit="++", rng=0)
        groups[rows] = np.unique(centres[label, 0], return_inverse=True)[1] + 1
    return groups


def skill_summaries(grid: Grid) -> list[dict[str, Any]]:
    """Each skill's mean mastery, among students with solid evidence in it."""
    bank, is_solid = grid.placement.bank, grid.evidence >= THIN_EVIDENCE
    return [
        {
            "id": skill.pk,
            "name": skill.name,
            "is_taught": skill.is_taught,
            "problems": int(bank.marks[bank.is_main, column - 1].sum()),
            "students": int(solid.sum()),
            "mastery": float(grid.share[solid, column].mean()) if solid.any() else None,
        }
        for column, skill in enumerate(bank.skills, 1)
        for solid in [is_solid[:, column]]
    ]


def weakest_skills(grid: Grid, count: int = 3) -> list[dict[str, Any]]:
    skills = skill_summaries(grid)
    taught = [skill for skill in skills if skill["is_taught"]] or skills
    measured = (skill for skill in taught if skill["students"] >= _FEWEST_STUDENTS)
    return sorted(measured, key=lambda skill: skill["mastery"])[:count]


def chart_of(grid: Grid, values: np.ndarray, rows: list[int], is_grouped: bool) -> dict[str, Any]:
    def cells(matrix: np.ndarray) -> list[list[int | None]]:
        return [
            pl.Series(row.round(), nan_to_null=True).cast(pl.Int64).to_list()
            for row in matrix[rows]
        ]

    names = grid.students["name"].gather(rows).to_list()
    if is_grouped:
        pairs = zip(groups_of(grid)[rows], names, strict=True)
        names = [name if np.isnan(group) else f"Group {group:.0f}: {name}" for group, name in pairs]
    return {
        "skills": grid.skills,
        "skill_ids": ["", *(skill.pk for skill in grid.placement.bank.skills)],
        "names": names,
        "ids": grid.students["id"].gather(rows).to_list(),
        "values": cells(values * 100),
        "level": cells(grid.level),
        "margin": cells(grid.margin),
        "evidence": grid.evidence[rows].tolist(),
        "thin": THIN_EVIDENCE,
    }


def table_of(chart: dict[str, Any], students_url: str) -> list[tuple[str, int, SafeString]]:
    """Name, row number and cells. The cells hold only numbers, and are too many for a template."""

    def cell(student: int, skill: int | str, value: int | None, evidence: int) -> str:
        if value is None:
            return "<td></td>"
        text = f"{value:+}" if chart["is_change"] and value else str(value)
        text = text if evidence >= THIN_EVIDENCE else f"({text})"
        link = f"{students_url}{student}/attempts/?skill={skill}"
        return f'<td class="number"><a href="{link}">{text}</a></td>'

    rows = zip(chart["names"], chart["ids"], chart["values"], chart["evidence"], strict=True)
    return [
        (
            name,
            pk,
            mark_safe("".join(map(partial(cell, pk), chart["skill_ids"], *columns, strict=True))),
        )
        for name, pk, *columns in rows
    ]
