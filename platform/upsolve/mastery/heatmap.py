"""Orders a grid of mastery, and lays one page of it out for the chart and its table."""

from typing import Any

import numpy as np
import polars as pl
from django.urls import reverse

from upsolve.courses.models import Course
from upsolve.mastery.selectors import THIN_EVIDENCE, Grid

_FEWEST_STUDENTS = 3


def ordered_rows(grid: Grid, sort: str) -> list[int]:
    """By `name`, `strongest`, or else lowest mastery first in the column numbered `sort`."""
    if sort == "name":
        names = grid.students["name"].replace("", None).fill_null(grid.students["key"])
        return names.str.to_lowercase().arg_sort().to_list()
    column = int(sort) if sort in map(str, range(len(grid.skills))) else 0
    mastery = grid.mastery[:, column]
    return np.argsort(-mastery if sort == "strongest" else mastery, kind="stable").tolist()


def weakest_skills(grid: Grid, count: int = 3) -> list[dict[str, Any]]:
    """Taught skills with the lowest mean mastery, among students with solid evidence."""
    skills = grid.placement.bank.skills
    is_solid = grid.evidence >= THIN_EVIDENCE
    found = [
        {
            "column": column,
            "name": skill.name,
            "students": int(solid.sum()),
            "mastery": grid.share[solid, column].mean(),
        }
        for column, skill in enumerate(skills, 1)
        for solid in [is_solid[:, column]]
        if solid.sum() >= _FEWEST_STUDENTS
        and (skill.is_taught or not any(s.is_taught for s in skills))
    ]
    return sorted(found, key=lambda skill: skill["mastery"])[:count]


def chart_of(course: Course, grid: Grid, rows: list[int]) -> dict[str, Any]:
    def cells(values: np.ndarray) -> list[list[int | None]]:
        return [
            pl.Series(row.round(), nan_to_null=True).cast(pl.Int64).to_list()
            for row in values[rows]
        ]

    students = grid.students[rows].to_dicts()
    return {
        "skills": grid.skills,
        "names": [student["name"] or student["key"] for student in students],
        "urls": [reverse("student", args=[course.slug, student["id"]]) for student in students],
        "mastery": cells(grid.mastery * 100),
        "level": cells(grid.level),
        "margin": cells(grid.margin),
        "evidence": grid.evidence[rows].tolist(),
        "thin": THIN_EVIDENCE,
    }
