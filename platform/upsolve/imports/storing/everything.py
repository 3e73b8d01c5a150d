"""Stages an import's tables, each kind after those that it refers to."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import polars as pl

from tracing.course import Progress
from upsolve.common.errors import UserError
from upsolve.imports.records import records_of, with_verdicts_from_scores
from upsolve.imports.storing.directory import Directory
from upsolve.imports.storing.problems import store_contests, store_problems, store_twins
from upsolve.imports.storing.rounds import store_rounds
from upsolve.imports.storing.staging import Staging
from upsolve.imports.storing.students import join_sections, report_absent, store_roster
from upsolve.imports.storing.submissions import store_submissions
from upsolve.imports.tables import Kind, Table
from upsolve.problems.models import Problem

PART_ROWS = 200_000
Records = dict[Kind, list[pl.DataFrame]]


def stage(
    staging: Staging, tables: Sequence[Table], drops_absent: bool, progress: Progress
) -> None:
    records = _checked(staging, tables)

    def together(kind: Kind) -> pl.DataFrame | None:
        return pl.concat(records[kind]) if records[kind] else None

    if (contests := together(Kind.CONTESTS)) is not None:
        store_contests(staging, contests)
    if staging.course is None:
        store_problems(staging, together(Kind.PROBLEMS), {})
        return
    directory = Directory(staging)
    listed = [store_roster(staging, directory, rows) for rows in records[Kind.STUDENTS]]
    if listed:
        report_absent(staging, set().union(*listed), drops_absent)
    work = [
        (kind, directory.with_students(records[kind].pop(0)))
        for kind in (Kind.SUBMISSIONS, Kind.ROUNDS)
        for _ in range(len(records[kind]))
    ]
    pairs = (rows.select("problem", "judge").unique(maintain_order=True) for _, rows in work)
    mentioned = dict(pair for own in pairs for pair in own.rows())
    ids = store_problems(staging, together(Kind.PROBLEMS), mentioned)
    if (twins := together(Kind.TWINS)) is not None:
        store_twins(staging, twins)
    problem_id = pl.col("problem").replace_strict(ids, return_dtype=pl.Int64)
    for kind, rows in work:
        if kind is Kind.SUBMISSIONS:
            for part in _by_student(rows, progress):
                store_submissions(staging, part.with_columns(problem_id=problem_id))
            sections = rows.select("student_id", "section").drop_nulls().unique().rows()
            join_sections(staging, sections, moves=False)
    if offers := [rows for kind, rows in work if kind is Kind.ROUNDS]:
        for part in _by_student(pl.concat(offers), progress):
            store_rounds(staging, part.with_columns(problem_id=problem_id))


def _by_student(rows: pl.DataFrame, progress: Progress) -> Iterator[pl.DataFrame]:
    """Matching takes several times the rows' memory, and never looks beyond one student."""
    count = -(-len(rows) // PART_ROWS)
    part = (rows["student_id"].rank("min") - 1) // PART_ROWS
    for number in part.unique().sort():
        progress("Storing", number, count)
        yield rows.filter(part == number)


def _checked(staging: Staging, tables: Sequence[Table]) -> Records:
    records: Records = defaultdict(list)
    report, zone = staging.report, staging.course.time_zone if staging.course else "UTC"
    for kind in Kind:
        for table in (table for table in tables if table.kind is kind and len(table.rows)):
            if staging.course is None and kind not in (Kind.PROBLEMS, Kind.CONTESTS):
                raise UserError(
                    f"{table.name} holds {kind}, and the catalogue takes only problems."
                )
            if kind is Kind.SUBMISSIONS and not table.has("verdict") and table.has("score"):
                with_verdicts_from_scores(table, _full_marks(staging, records))
            if kind is Kind.SUBMISSIONS and table.has("max_score"):
                own = table.derive(Kind.PROBLEMS, problem="problem", max_score="max_score")
                own.rows = own.rows.unique(["problem", "max_score"], maintain_order=True)
                records[Kind.PROBLEMS].append(records_of(own, zone))
            records[kind].append(records_of(table, zone))
    # Tables made from one sheet share its notes.
    report.notes += dict.fromkeys(f"{t.name}: {note}" for t in tables for note in t.notes)
    report.left_out += {id(part): part for t in tables for part in t.left_out}.values()
    report.read += sum(len(rows) for own in records.values() for rows in own)
    report.read += sum(len(part.rows) for part in report.left_out)
    return records


def _full_marks(staging: Staging, records: Records) -> dict[str, float]:
    known = dict(staging.own(Problem).exclude(max_score=None).values_list("key", "max_score"))
    for rows in records[Kind.PROBLEMS]:
        known |= dict(rows.select("problem", "max_score").drop_nulls().rows())
    return known
