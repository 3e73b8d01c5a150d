"""Finds the tables in a CSV, Excel or JSON Lines file, whatever their columns are called."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import chain, count, islice
from statistics import median
from typing import Any

import polars as pl
from python_calamine import CalamineError, CalamineWorkbook

from upsolve.common.errors import UserError
from upsolve.imports.files import File
from upsolve.imports.mapping import KNOWN_HEADINGS
from upsolve.imports.tables import ROW, Table, column_name, fail

_SEPARATORS = ",;\t|"
_HEADER_WITHIN = 30
_MOST_COLUMNS = 2000
_BATCH = 50_000
csv.field_size_limit(2**24)


def tables_in(file: File) -> list[Table]:
    if file.is_workbook:
        return _workbook(file)
    if not file.is_text:
        raise UserError(f"{file.name} holds no problem package or ProgSnap2 table. Unpack it.")
    if not file.text.strip():
        raise UserError(f"{file.name} is empty.")
    return [_json(file) if file.is_json else _csv(file)]


def _json(file: File) -> Table:
    headings = {column_name(key): key for record in file.records.values() for key in record}
    _check_width(file.name, len(headings))
    records = [{column_name(k): v for k, v in r.items()} for r in file.records.values()]
    table = Table.of(file.name, None, records, file.records)
    table.headings = headings
    return table


def _csv(file: File) -> Table:
    def fitness(separator: str) -> tuple[int, float]:
        rows = [next(csv.reader([line], delimiter=separator), []) for line in opening]
        return max(map(_known, rows)), median([len(row) for row in rows if row] or [0])

    opening = re.split(r"\r\n?|\n", file.text[:200_000])[:_HEADER_WITHIN]
    separator = max(_SEPARATORS, key=fitness)
    skipped = _header([next(csv.reader([line], delimiter=separator), []) for line in opening])
    # StringIO would hold four bytes for each character.
    stream = io.TextIOWrapper(io.BytesIO(file.text.encode()), "utf-8", newline="")
    lines = islice(stream, skipped, None)
    reader = csv.reader(lines, delimiter=separator, strict=True, skipinitialspace=True)
    table = _table(file.name, _numbered(file.name, reader, skipped + 1))
    if file.text[-1] not in '\r\n"':
        _refuse_cut_time(table)
    return table


def _refuse_cut_time(table: Table) -> None:
    """The start of a time is often a time too, so only the rows above can show that it was cut."""
    last = table.rows.to_series(-1).tail(50).drop_nulls().str.replace_all(r"\d", "0")
    if len(last) > 2 and last.head(-1).n_unique() == 1:
        usual, final = last[0], last[-1]
        if "0:00" in usual and usual != final and usual.startswith(final):
            reason = "the file seems cut short here; if it is whole, end it with a line break"
            fail(table.name, table.rows[ROW][-1], reason)


def _numbered(
    name: str, reader: Iterator[list[str]], first: int
) -> Iterator[tuple[int, list[str]]]:
    number = first - 1
    try:
        for number, cells in enumerate(reader, first):
            yield number, cells
    except csv.Error as error:
        fail(name, number + 1, f"its quotation marks do not pair up ({error})")


def _workbook(file: File) -> list[Table]:
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(file.data))
        sheets = {
            n: book.get_sheet_by_name(n, load_merged_cells=False).to_python(False)
            for n in book.sheet_names
        }
    except CalamineError as error:
        raise UserError(f"{file.name} cannot be read as a workbook: {error}.") from None
    tables = []
    for sheet, values in sheets.items():
        if rows := [[_cell(value) for value in row] for row in values]:
            skipped = _header(rows[:_HEADER_WITHIN])
            name = file.name if len(sheets) == 1 else f"{file.name} ({sheet})"
            tables.append(_table(name, enumerate(rows[skipped:], skipped + 1)))
    if not tables:
        raise UserError(f"{file.name} is empty.")
    return tables


def _cell(value: Any) -> str:
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def _known(cells: list[str]) -> int:
    return len(KNOWN_HEADINGS & set(map(column_name, cells)))


def _header(rows: list[list[str]]) -> int:
    """A title or a note may come first. The header has the most known names, or is the widest."""
    widths = [sum(bool(cell.strip()) for cell in row) for row in rows]
    # A line such as "Section:,A" above a wide table is a note, though it has a known name.
    known = [
        _known(row) * (2 * width > max(widths)) for row, width in zip(rows, widths, strict=True)
    ]
    return known.index(max(known)) if any(known) else widths.index(max(widths))


def _check_width(name: str, width: int) -> None:
    if width > _MOST_COLUMNS:
        raise UserError(f"{name} has more than {_MOST_COLUMNS:,} columns.")


def _table(name: str, rows: Iterator[tuple[int, list[str]]]) -> Table:
    first, header = next(rows)
    while header and not header[-1].strip():
        header.pop()
    _check_width(name, len(header))
    columns = [column_name(heading) for heading in header]
    named = {column: index for index, column in enumerate(columns) if column}
    records = _even(name, rows, len(header))
    if not named:
        raise UserError(f"{name} has no header row.")
    parts, schema = [], dict.fromkeys(named, pl.String)
    # In small batches, each tidied alone, so that a large file is never held several times over.
    for start in count(first + 1, _BATCH):
        cells = list(chain.from_iterable(islice(records, _BATCH)))
        part = pl.DataFrame(
            {column: cells[i :: len(header)] for column, i in named.items()}, schema
        )
        parts.append(Table(name, part.with_row_index(ROW, start)).tidied().rows)
        if len(part) < _BATCH:
            break
    return Table(
        name,
        pl.concat(parts),
        headings={column: header[index].strip() for column, index in named.items()},
        repeated={column for column in named if columns.count(column) > 1},
    )


def _even(name: str, rows: Iterator[tuple[int, list[str]]], width: int) -> Iterator[list[str]]:
    for number, cells in rows:
        if len(cells) == width:
            yield cells
        elif not "".join(cells).strip():
            yield [""] * width
        elif len(cells) > width and not "".join(cells[width:]).strip():
            yield cells[:width]
        else:
            fail(name, number, f"it has {len(cells)} cells where the header has {width}")
