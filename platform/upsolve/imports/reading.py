"""Works out each file's format, and reads it into tables in Upsolve's own columns."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from upsolve.common.errors import UserError
from upsolve.imports.files import File
from upsolve.imports.mapping import KNOWN_HEADINGS, Mapping, describe, layout_of, mapped
from upsolve.imports.readers import read_known
from upsolve.imports.sheets import tables_in
from upsolve.imports.tables import ROW, Table


@dataclass
class Reading:
    """`chosen` overrules `saved`, which is by layout. The layouts met collect in `layouts`."""

    saved: dict[str, Mapping] = field(default_factory=dict)
    chosen: Mapping = field(default_factory=Mapping)
    layouts: list[dict[str, Any]] = field(default_factory=list)
    used: dict[str, Mapping] = field(default_factory=dict)

    def tables(self, file: File) -> list[Table]:
        known = read_known("read_file", file)
        return list(self._sheets(file)) if known is None else known

    def _sheets(self, file: File) -> Iterator[Table]:
        sheets = tables_in(file)
        # A workbook often has a sheet of notes beside its data.
        wanted = [s for s in sheets if KNOWN_HEADINGS & s.headings.keys()] or sheets[:1]
        wanted[0].notes += [
            f"{s.name} was not read." for s in sheets if not any(s is w for w in wanted)
        ]
        for table in wanted:
            layout = layout_of(table)
            mapping = self.saved.get(layout, Mapping()).overruled_by(self.chosen)
            table.day_first = mapping.day_first
            if (known := read_known("read_table", table)) is not None:
                yield from known
            elif table.headings:
                self.layouts.append(describe(table, mapping))
                if mapping != Mapping():
                    self.used[layout] = mapping
                _leave_out_totals(table)
                yield mapped(table, mapping)


def _leave_out_totals(table: Table) -> None:
    """A last row with such a label, and otherwise only numbers and blanks."""
    if len(table.rows) > 2:
        label, *others = (cell or "" for cell in table.rows.drop(ROW).row(-1))
        is_sum = "" in others and any(others) and not re.search(r"[^\d\s.,%-]", "".join(others))
        if is_sum and re.fullmatch(r"(?i)(grand )?totals?:?|average:?", label):
            table.leave_out(table.rows[ROW] == table.rows[ROW][-1], "a row of totals")


def one_table(file: File) -> Table:
    """For commands that take their columns as named."""
    first, *others = tables_in(file)
    if others:
        raise UserError(f"{file.name} has several sheets. Save the one you mean by itself.")
    return first
