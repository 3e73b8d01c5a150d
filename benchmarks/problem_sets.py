"""Reads the public problem sets, with solutions attached, and fixes how they are split."""

import json
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from difficulty.problems import LOWEST_RATING, Problem

REPORTED_FOLD = 4
# Only Codeforces rates on its own scale. These links to it are assumptions, not measurements;
# they let the model see Python, Java and other styles of statement. No figure is scored on them.
_CODECHEF_RATINGS = {"school": 900, "easy": 1450, "medium": 2000, "hard": 2550}
_LEETCODE_RATINGS = {"easy": 850, "medium": 1300, "hard": 1900}
_LEETCODE_OFFSET = -400


@dataclass(frozen=True)
class Labelled:
    source: str
    problem: Problem
    rating: float
    level: str
    role: str  # train, calibrate or report


def load(folder: Path) -> list[Labelled]:
    """Problems without a solution are left out: they are mostly hard, which would leak."""
    labelled = []
    for source in ("codeforces", "codechef", "leetcode"):
        with (folder / f"{source}.jsonl").open(encoding="utf-8") as lines:
            for row in map(json.loads, lines):
                if row["solution"] and (rating := _rating(source, row)):
                    problem = Problem.from_fields(row)
                    role = _role(source, row)
                    labelled.append(Labelled(source, problem, rating, row["level"], role))
    return labelled


def _rating(source: str, row: dict[str, Any]) -> float | None:
    if source == "codechef":
        return _CODECHEF_RATINGS.get(row["level"])
    if source == "leetcode":
        if row["rating"] is None:
            return _LEETCODE_RATINGS[row["level"]]
        return max(LOWEST_RATING, row["rating"] + _LEETCODE_OFFSET)
    return row["rating"]


def _role(source: str, row: dict[str, Any]) -> str:
    if row["fold"] == REPORTED_FOLD:
        return "report"
    is_held_out = source == "codeforces" and zlib.crc32(row["group"].encode()) % 2
    return "calibrate" if row["fold"] == 0 and is_held_out else "train"
