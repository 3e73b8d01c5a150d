"""Turns a CSV or JSON Lines file, gzipped or not, into columns of text."""

import csv
import gzip
import io
import json
import re
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any, NoReturn

import charset_normalizer
import polars as pl

from upsolve.common.errors import UserError

MAX_BYTES = 2**30
ROW = "#row"  # the column that numbers rows as a spreadsheet or an editor would
_SEPARATORS = ",;\t|"
_HEADER_WITHIN = 30
_KEY_COLUMNS = {"student", "problem", "statement"}
_SYNONYMS = {
    "student_id": "student",
    "problem_id": "problem",
    "submission_id": "id",
    "tags": "skills",
    "class_name": "section",
    "e_mail": "email",
}
csv.field_size_limit(2**24)


@dataclass
class Table:
    name: str
    rows: pl.DataFrame  # blank cells are null
    notes: list[str] = field(default_factory=list)

    def has(self, *columns: str) -> bool:
        return set(columns) <= set(self.rows.columns)

    def column(self, name: str) -> pl.Series:
        if self.has(name):
            return self.rows[name]
        return pl.repeat(None, len(self.rows), dtype=pl.String, eager=True).alias(name)

    def refuse(self, is_bad: pl.Series, column: str, reason: str) -> None:
        """Stops at the first bad row, if there is one."""
        if len(bad := is_bad.arg_true()):
            value = self.column(column)[bad[0]]
            cell = column if value is None else f"{column} “{value[:60]}”"
            fail(self.name, self.rows[ROW][bad[0]], f"{cell} {reason}")


def fail(name: str, row: int, reason: str) -> NoReturn:
    raise UserError(f"{name}, row {row}: {reason}.")


def read_table(path: Path) -> Table:
    text = _text(path)
    rows = _json_lines(path.name, text) if re.match(r"\s*\{", text) else _csv(path.name, text)
    # The apostrophe is the one that exports put before a would-be formula.
    cells = pl.exclude(ROW).str.strip_chars().str.replace(r"^'([=+\-@])", "$1").replace("", None)
    rows = rows.with_columns(cells).filter(pl.any_horizontal(pl.exclude(ROW).is_not_null()))
    return Table(path.name, rows)


def _text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            is_packed = file.peek(2).startswith(b"\x1f\x8b")
            data = (gzip.GzipFile(fileobj=file) if is_packed else file).read(MAX_BYTES + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise UserError(
            f"{path} cannot be read: {getattr(error, 'strerror', None) or error}."
        ) from None
    if len(data) > MAX_BYTES:
        raise UserError(f"{path.name} holds more than {MAX_BYTES >> 20} MB. Split it.")
    match = charset_normalizer.from_bytes(data).best()
    if match is None or "\0" in (text := str(match)):
        raise UserError(f"{path.name} is not text. Save it as CSV or JSON Lines.")
    return text.removeprefix("\ufeff")


def _column_name(heading: str) -> str:
    name = re.sub(r"\W+", "_", heading.strip().lower()).strip("_")
    return _SYNONYMS.get(name, name)


def _find_header(name: str, text: str) -> tuple[int, str, list[str]]:
    """The first of the widest rows that name a key column: a title or a note may come before."""
    found = [
        (number, separator, columns)
        for number, line in enumerate(re.split(r"\r\n?|\n", text[:100_000])[:_HEADER_WITHIN])
        for separator in _SEPARATORS
        if _KEY_COLUMNS
        & set(columns := [*map(_column_name, next(csv.reader([line], delimiter=separator)))])
    ]
    if not found:
        raise UserError(f"{name} has no header row with a column named student or problem.")
    return max(found, key=lambda header: sum(map(bool, header[2])))


def _csv(name: str, text: str) -> pl.DataFrame:
    skipped, separator, columns = _find_header(name, text)
    if repeated := {column for column in columns if column and columns.count(column) > 1}:
        fail(name, skipped + 1, f"two columns are both {repeated.pop()}")
    while not columns[-1]:
        columns.pop()
    lines = islice(io.StringIO(text, newline=""), skipped + 1, None)
    records = _records(
        name,
        csv.reader(lines, delimiter=separator, strict=True, skipinitialspace=True),
        skipped + 2,
        len(columns),
    )
    named = {column: index for index, column in enumerate(columns) if column}
    schema = dict.fromkeys(named, pl.String)
    parts = [pl.DataFrame(schema=schema)]
    while batch := list(islice(records, 20_000)):
        cells = list(zip(*batch, strict=False))
        parts.append(
            pl.DataFrame({column: cells[index] for column, index in named.items()}, schema)
        )
    return pl.concat(parts, rechunk=True).with_row_index(ROW, skipped + 2)


def _records(name: str, reader: Iterator[list[str]], first: int, width: int) -> Iterator[list[str]]:
    number = first - 1
    try:
        for number, cells in enumerate(reader, first):
            if len(cells) == width:
                yield cells
            elif not "".join(cells).strip():
                yield [""] * width
            elif len(cells) > width and not "".join(cells[width:]).strip():
                yield cells[:width]
            else:
                fail(name, number, f"it has {len(cells)} cells where the header has {width}")
    except csv.Error as error:
        fail(name, number + 1, f"its quotation marks do not pair up ({error})")


def _json_lines(name: str, text: str) -> pl.DataFrame:
    records = []
    for number, line in enumerate(text.split("\n"), 1):
        try:
            # Numbers stay as written, so that the id 1E3 is not read as 1000.
            record = json.loads(line.strip() or "{}", parse_float=str, parse_int=str)
            cells = {_column_name(key): _cell(value) for key, value in record.items()}
        except (ValueError, AttributeError, RecursionError):
            fail(name, number, "it is not one whole JSON object")
        records.append(cells)
    schema = dict.fromkeys((key for record in records for key in record), pl.String)
    if not _KEY_COLUMNS & set(schema):
        raise UserError(f"{name} has no field named student, problem or statement.")
    return pl.DataFrame(records, schema).with_row_index(ROW, 1)


def _cell(value: Any) -> str | None:
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        value = ";".join(value)
    if value is None:
        return None
    text = value if isinstance(value, str) else json.dumps(value)
    return text.replace("\0", "").encode(errors="replace").decode()
