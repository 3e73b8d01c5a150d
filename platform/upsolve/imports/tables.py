"""Columns of text, each row knowing where it came from. Every reader yields these."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, NoReturn

import polars as pl

from upsolve.common.errors import UserError

ROW = "#row"  # the column that numbers rows as a spreadsheet or an editor would


class Kind(StrEnum):
    """In the order that they are stored."""

    PROBLEMS = "problems"
    CONTESTS = "contests"
    TWINS = "twins"
    STUDENTS = "students"
    SUBMISSIONS = "submissions"
    ROUNDS = "rounds"


@dataclass(frozen=True)
class LeftOut:
    file: str
    reason: str
    rows: list[int]


@dataclass
class Table:
    name: str
    rows: pl.DataFrame  # blank cells are null
    kind: Kind | None = None
    headings: dict[str, str] = field(default_factory=dict)  # each column's, as written
    repeated: set[str] = field(default_factory=set)  # columns that the file has twice
    day_first: bool | None = None
    notes: list[str] = field(default_factory=list)
    left_out: list[LeftOut] = field(default_factory=list)

    @classmethod
    def of(
        cls,
        name: str,
        kind: Kind | None,
        records: Sequence[Mapping[str, Any]],
        rows: Iterable[int] = (),
    ) -> Table:
        cells = [{key: as_text(value) for key, value in record.items()} for record in records]
        schema = dict.fromkeys((key for record in cells for key in record), pl.String)
        numbers = pl.Series(ROW, list(rows) or range(1, len(records) + 1), pl.UInt32)
        columns = pl.DataFrame(cells, schema).get_columns() if schema else []
        return cls(name, pl.DataFrame([numbers, *columns]), kind).tidied()

    def tidied(self) -> Table:
        # The apostrophe is the one that exports put before a would-be formula.
        cells = pl.exclude(ROW).str.strip_chars().str.replace(r"^'([=+\-@])", "$1")
        self.rows = self.rows.with_columns(cells.replace("", None))
        self.rows = self.rows.filter(pl.any_horizontal(pl.exclude(ROW).is_not_null(), False))
        return self

    def derive(self, kind: Kind, **columns: Any) -> Table:
        """A table of the same rows, in Upsolve's own columns."""
        rows = self.rows.select(ROW, **columns).cast(dict.fromkeys(columns, pl.String))
        return Table(self.name, rows, kind, {}, set(), self.day_first, self.notes, self.left_out)

    def has(self, *columns: str) -> bool:
        return set(columns) <= set(self.rows.columns)

    def column(self, name: str) -> pl.Series:
        if name in self.repeated:
            raise UserError(f"{self.name} has two columns named {self.headings[name]}.")
        if self.has(name):
            return self.rows[name]
        return pl.repeat(None, len(self.rows), dtype=pl.String, eager=True).alias(name)

    def first_of(self, *names: str) -> pl.Series:
        """In each row, the first of these columns that is not blank."""
        return pl.select(pl.coalesce(*map(self.column, names))).to_series()

    def refuse(self, is_bad: pl.Series, column: str, reason: str) -> None:
        """Stops at the first bad row, if there is one."""
        if len(bad := is_bad.arg_true()):
            value, heading = self.column(column)[bad[0]], self.headings.get(column, column)
            cell = heading if value is None else f"{heading} “{value[:60]}”"
            fail(self.name, self.rows[ROW][bad[0]], f"{cell} {reason}")

    def leave_out(self, is_left: pl.Series, reason: str) -> None:
        if (is_left := is_left.fill_null(False)).any():
            rows = self.rows[ROW].filter(is_left).unique(maintain_order=True)
            self.left_out.append(LeftOut(self.name, reason, rows.to_list()))
            self.rows = self.rows.filter(~is_left)


def fail(name: str, row: int, reason: str) -> NoReturn:
    raise UserError(f"{name}, row {row}: {reason}.")


def column_name(heading: str) -> str:
    return re.sub(r"\W+", "_", heading.strip().lower()).strip("_")


def as_text(value: Any) -> str | None:
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        value = ";".join(value)
    if value is None:
        return None
    text = value if isinstance(value, str) else json.dumps(value)
    return text.replace("\0", "").encode(errors="replace").decode()
