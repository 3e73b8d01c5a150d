"""A Canvas gradebook, as a roster. Its scores are one per assignment, not attempts."""

import re

import polars as pl

from upsolve.imports.tables import Kind, Table

_TEST_STUDENT = ["Student, Test", "Test Student"]


def read_table(table: Table) -> list[Table] | None:
    if not table.has("id", "sis_login_id", "section"):
        return None
    table.leave_out(table.column("id").is_null(), "a posting or points row, not a student")
    split_name = table.column("firstname") + " " + table.column("lastname")
    table.rows = table.rows.with_columns(name=table.column("student").fill_null(split_name))
    table.leave_out(table.rows["name"].is_in(_TEST_STUDENT), "Canvas's test student")
    login, sections = table.column("sis_login_id"), table.column("section")
    return [
        table.derive(
            Kind.STUDENTS,
            student=table.first_of("sis_user_id", "sis_login_id", "id"),
            name=table.rows["name"],
            email=pl.when(login.str.contains("@")).then(login),
            section=pl.Series(
                [_sections(cell, set(sections)) for cell in sections], dtype=pl.String
            ),
        )
    ]


def _sections(cell: str | None, written: set[str]) -> str | None:
    """Several read "A, B, and C". It is one name with an "and" unless a part stands alone too."""
    parts = re.split(r",? and |, ", cell) if cell and " and " in cell else []
    return ";".join(parts) if written & set(parts) else cell
