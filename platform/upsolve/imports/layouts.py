"""Recognises a table by its columns, and reads it into one of the five kinds of record.

Every kind of record is a frame with `file` and ROW columns. Null means "not given".
"""

import json
from collections.abc import Callable
from enum import StrEnum

import polars as pl

from upsolve.common.errors import UserError
from upsolve.imports import cells
from upsolve.imports.tables import ROW, Table
from upsolve.problems.models import MAX_RATING, Judge
from upsolve.submissions.models import Submission
from upsolve.submissions.verdicts import Outcome, read_verdict

_JUDGE_HOSTS = {
    "codeforces.com": Judge.CODEFORCES,
    "atcoder.jp": Judge.ATCODER,
    "dmoj.ca": Judge.DMOJ,
}
_WORK_COLUMNS = {"verdict", "submitted_at", "score", "round", "solved"}


class Kind(StrEnum):
    STUDENTS = "students"
    PROBLEMS = "problems"
    TWINS = "twins"
    SUBMISSIONS = "submissions"
    ROUNDS = "rounds"


def read_records(table: Table, zone: str) -> tuple[Kind, pl.DataFrame]:
    kind = _recognise(table)
    columns = _READERS[kind](table, zone)
    return kind, pl.DataFrame(columns).with_columns(table.rows[ROW], file=pl.lit(table.name))


def _recognise(table: Table) -> Kind:
    if table.has("alias", "problem"):
        return Kind.TWINS
    if not table.has("student", "problem") and not _WORK_COLUMNS & set(table.rows.columns):
        return Kind.STUDENTS if table.has("student") else Kind.PROBLEMS
    kind, needed = Kind.SUBMISSIONS, ["verdict"]
    if not table.has("verdict") and (table.has("round") or table.has("starts_at")):
        kind, needed = Kind.ROUNDS, ["round", "starts_at", "ends_at"]
    if missing := [name for name in ("student", "problem", *needed) if not table.has(name)]:
        raise UserError(
            f"{table.name} looks like {kind}, but has no column {' or '.join(missing)}."
        )
    return kind


def _students(table: Table, zone: str) -> dict[str, pl.Series]:
    email = cells.text(table, "email")
    table.refuse(~email.str.contains(r"^\S+@\S+$"), "email", "is not an e-mail address")
    return {
        "student": cells.key(table, "student"),
        "name": cells.text(table, "name"),
        "email": email,
        "sections": cells.names(table, "section"),
    } | {judge: cells.text(table, judge) for judge in Judge.values}


def problem_inputs(table: Table) -> dict[str, pl.Series]:
    """The columns that a difficulty estimate reads."""
    samples = table.column("samples")
    is_valid = pl.Series([_are_samples(cell) for cell in samples], dtype=pl.Boolean)
    table.refuse(~is_valid, "samples", "is not a JSON list of objects with input and output")
    return {
        "statement": cells.text(table, "statement", longest=200_000),
        "solution": cells.text(table, "solution", longest=2_000_000),
        "solution_language": cells.text(table, "solution_language", longest=32).str.to_lowercase(),
        "time_limit_ms": cells.whole(table, "time_limit_ms", 10**9),
        "memory_limit_mb": cells.whole(table, "memory_limit_mb", 10**9),
        "samples": samples,
        "skills": cells.names(table, "skills"),
    }


def _are_samples(cell: str | None) -> bool:
    try:
        samples = json.loads(cell or "[]")
        return isinstance(samples, list) and all(
            isinstance(sample[side], str) for sample in samples for side in ("input", "output")
        )
    except (ValueError, TypeError, KeyError, RecursionError):
        return False


def _problems(table: Table, zone: str) -> dict[str, pl.Series]:
    url = cells.text(table, "url", longest=1000)
    table.refuse(~url.str.contains(r"(?i)^https?://\S+$"), "url", "is not a web address")
    host = url.str.to_lowercase().str.extract(r"^https?://(?:www\.)?([^/]+)")
    by_host = host.replace_strict(
        {h: str(j) for h, j in _JUDGE_HOSTS.items()}, default=None, return_dtype=pl.String
    )
    max_score = cells.number(table, "max_score")
    table.refuse(max_score <= 0, "max_score", "is not above zero")
    return problem_inputs(table) | {
        "problem": cells.key(table, "problem"),
        "title": cells.text(table, "title", longest=300),
        "url": url,
        "judge": _judge(table).fill_null(by_host),
        "rating": cells.whole(table, "rating", MAX_RATING),
        "max_score": max_score,
        "is_hidden": cells.flag(table, "hidden"),
    }


def _judge(table: Table) -> pl.Series:
    judge = table.column("judge").str.to_lowercase()
    table.refuse(~judge.is_in(Judge.values), "judge", f"is not one of {', '.join(Judge.values)}")
    return judge


def _twins(table: Table, zone: str) -> dict[str, pl.Series]:
    return {"alias": cells.key(table, "alias"), "problem": cells.key(table, "problem")}


def _submissions(table: Table, zone: str) -> dict[str, pl.Series]:
    verdict = cells.text(table, "verdict").fill_null("")
    modes = {True: Submission.Mode.CONTEST.value, False: Submission.Mode.PRACTICE.value}
    columns = {
        "student": cells.key(table, "student"),
        "problem": cells.key(table, "problem"),
        "submitted_at": cells.time(table, "submitted_at", zone),
        "judge": _judge(table),
        "judge_id": cells.text(table, "id"),
        "verdict": verdict,
        "outcome": _outcomes(table, verdict),
        "score": cells.number(table, "score"),
        "language": cells.text(table, "language"),
        "mode": cells.flag(table, "during_contest").replace_strict(
            modes, default=None, return_dtype=pl.Int64
        ),
        "is_team": cells.flag(table, "team"),
        "section": cells.text(table, "section"),
    }
    if not table.has("submitted_at"):
        table.notes.append("There is no submitted_at column, so rows were taken in order.")
    return columns


def _outcomes(table: Table, verdict: pl.Series) -> pl.Series:
    counts = dict(verdict.value_counts(sort=True).iter_rows())
    meanings = {raw: read_verdict(raw) for raw in counts}
    outcomes = {raw: meaning.outcome.value for raw, meaning in meanings.items()}
    is_fault = verdict.str.to_lowercase().is_in(["failed", "rejected"])
    if is_fault.sum() >= 5 and Outcome.FAILED not in outcomes.values():
        reason = "may mean a judge's fault or a wrong answer; write SKIPPED or WRONG_ANSWER"
        table.refuse(is_fault, "verdict", reason)
    for label, is_known in (("Pending or not judged", True), ("Unknown verdicts", False)):
        found = [
            f"{raw or 'blank'} ({counts[raw]:,})"
            for raw, meaning in meanings.items()
            if meaning.evidence is None and meaning.is_known == is_known
        ]
        if found:
            table.notes.append(f"{label}, stored but not evidence: {', '.join(found[:10])}.")
    return verdict.replace_strict(outcomes, return_dtype=pl.Int64).cast(pl.Int64)


def _rounds(table: Table, zone: str) -> dict[str, pl.Series]:
    times = {name: cells.time(table, name, zone) for name in ("starts_at", "ends_at")}
    for name, column in times.items():
        table.refuse(column.is_null(), name, "is missing")
    table.refuse(times["ends_at"] <= times["starts_at"], "ends_at", "is not after starts_at")
    columns = times | {name: cells.key(table, name) for name in ("student", "round", "problem")}
    differs = pl.col("ends_at") != pl.col("ends_at").first().over("round", "starts_at")
    table.refuse(
        pl.DataFrame(columns).select(differs).to_series(),
        "ends_at",
        "differs from the round's earlier rows",
    )
    return columns | {"solved": cells.flag(table, "solved")}


_READERS: dict[Kind, Callable[[Table, str], dict[str, pl.Series]]] = {
    Kind.STUDENTS: _students,
    Kind.PROBLEMS: _problems,
    Kind.TWINS: _twins,
    Kind.SUBMISSIONS: _submissions,
    Kind.ROUNDS: _rounds,
}
