"""ProgSnap2's MainTable.csv, alone or in its data set's zip or folder."""

import polars as pl

from upsolve.common.errors import UserError
from upsolve.imports import cells
from upsolve.imports.files import File
from upsolve.imports.sheets import tables_in
from upsolve.imports.tables import Kind, Table

_CORRECT = {"true": "OK", "1": "OK", "false": "WRONG_ANSWER", "0": "WRONG_ANSWER"}


def read_file(file: File) -> list[Table] | None:
    found = [name for name in file.members if name.lower().endswith("maintable.csv")]
    tables = [read_table(tables_in(file.member(name))[0]) for name in found]
    return [table for own in tables for table in own or ()] or None


def read_table(table: Table) -> list[Table] | None:
    if not table.has("eventtype", "subjectid"):
        return None
    if not table.has("problemid") or not (table.has("score") or table.has("correct")):
        raise UserError(f"{table.name} needs a ProblemID column, and Score or Correct.")
    table.rows = table.rows.with_columns(pl.col(pl.String).replace("NA", None))
    state = pl.concat_str(table.rows["subjectid"], table.column("codestateid"), separator="/")
    table.rows = table.rows.with_columns(state=state)
    event = table.column("eventtype")
    uncompiled = table.rows["state"].filter(event == "Compile.Error").implode()
    attempt = "Submit" if (event == "Submit").any() else "Run.Program"
    table.leave_out(event.ne_missing(attempt), f"not a {attempt} event")
    table.leave_out(table.column("subjectid").fill_null("UNKNOWN") == "UNKNOWN", "no subject")
    table.leave_out(table.column("problemid").is_null(), "no problem")
    order = cells.number(table, "order")
    table.rows = table.rows.sort(order, maintain_order=True)

    score = cells.number(table, "score")
    table.refuse(~score.is_between(0, 1), "score", "is not from 0 to 1")
    correct = table.column("correct").str.to_lowercase()
    verdict = pl.coalesce(
        correct.replace_strict(_CORRECT, default=None, return_dtype=pl.String),
        cells.verdict_of_share(score),
    )
    did_not_compile = (verdict == "WRONG_ANSWER") & pl.col("state").is_in(uncompiled)
    side = "server" if table.has("servertimestamp") else "client"
    zone = table.column(f"{side}timezone").replace({"0": "Z"}).fill_null("")
    table.refuse(
        ~zone.str.contains(r"^(|Z|UTC|[+-]\d\d:?\d\d)$"), f"{side}timezone", "is not like -0500"
    )
    times = table.column(f"{side}timestamp")
    has_zone = times.str.contains(r":\d\d(\.\d+)? ?(Z|[+-]\d\d(:?\d\d)?)$")
    return [
        table.derive(
            Kind.SUBMISSIONS,
            student=table.column("subjectid"),
            problem=table.column("problemid"),
            id=table.column("eventid"),
            submitted_at=pl.when(has_zone).then(times).otherwise(times + zone),
            verdict=pl.when(did_not_compile).then(pl.lit("COMPILATION_ERROR")).otherwise(verdict),
            score=score,
            section=table.column("coursesectionid"),
        )
    ]
