"""A Moodle quiz's grades report: a row per attempt, and a column per question slot."""

import re

import polars as pl

from upsolve.imports import cells
from upsolve.imports.readers.gradebook import roster
from upsolve.imports.tables import ROW, Kind, Table

_QUESTION = re.compile(r"Q\. ?(\d+) ?/ ?(\d+(?:[.,]\d+)?)", re.I)
_NO_MARK = ["-", "Not yet graded", "Requires grading"]


def read_table(table: Table) -> list[Table] | None:
    slots = {c: found for c, h in table.headings.items() if (found := _QUESTION.fullmatch(h))}
    if not slots or not table.has("state"):
        return None
    # The report names neither its quiz nor its questions. A browser numbers a second download.
    quiz = re.sub(r"([-_ ]grades.*)?( ?\(\d+\))?(\.\w+)*$", "", table.name) or "quiz"
    table.notes.append(f"Questions are known by the file's name, as {quiz}/Q1 and so on.")
    table.rows = table.rows.with_columns(pl.col(pl.String).replace(["NA", *_NO_MARK], None))
    table.leave_out(table.column("state").is_null(), "an average, not an attempt")
    students = roster(table)
    table.rows = table.rows.with_columns(student=students.rows["student"])
    is_unmarked = table.first_of(*slots).is_null()
    table.leave_out(is_unmarked, "an attempt with no marks, such as one in progress")
    parts = [
        table.derive(
            Kind.SUBMISSIONS,
            student=table.rows["student"],
            problem=pl.lit(f"{quiz}/Q{found[1]}"),
            submitted_at=table.first_of("completed", "started_on", "started"),
            score=cells.number(table, column),
            max_score=pl.lit(found[2]),
        )
        for column, found in slots.items()
        if float(found[2].replace(",", "."))
    ]
    work = parts[0]
    work.rows = pl.concat(part.rows for part in parts).drop_nulls("score")
    work.rows = work.rows.sort(ROW, maintain_order=True)
    return [students, work]
