"""A Gradescope or Moodle gradebook, or any list with first and last names, as a roster."""

import polars as pl

from upsolve.common.judges import Judge
from upsolve.imports.mapping import Mapping, chosen_columns
from upsolve.imports.tables import Kind, Table

_IDS = ("student", "student_id", "sid", "id_number", "email", "email_address")


def read_table(table: Table) -> list[Table] | None:
    has_names = table.has("first_name") and (table.has("last_name") or table.has("surname"))
    is_work = table.has("state") or "problem" in chosen_columns(table, Kind.SUBMISSIONS, Mapping())
    if not has_names or is_work or not any(map(table.has, _IDS)):
        return None
    return [roster(table)]


def roster(table: Table) -> Table:
    names = table.column("first_name"), table.first_of("last_name", "surname")
    return table.derive(
        Kind.STUDENTS,
        student=table.first_of(*_IDS),
        name=pl.concat_str(*names, separator=" ", ignore_nulls=True),
        email=table.first_of("email", "email_address"),
        section=table.first_of("section", "section_name", "sections", "groups"),
        **{judge: table.column(judge) for judge in Judge.values},
    )
