"""Checks each kind of table, and gives its cells their types.

Every kind of record is a frame with `file` and ROW columns. Null means "not given".
"""

import json
from collections.abc import Callable

import polars as pl

from upsolve.common.judges import Judge
from upsolve.imports import cells
from upsolve.imports.tables import ROW, Kind, Table
from upsolve.problems.models import MAX_RATING
from upsolve.submissions.models import Submission
from upsolve.submissions.verdicts import Outcome, read_verdict

_JUDGE_HOSTS = {"codeforces.com": "codeforces", "atcoder.jp": "atcoder", "dmoj.ca": "dmoj"}
_MODES = {mode.name.lower(): mode.value for mode in Submission.Mode}
Columns = dict[str, pl.Series]


def records_of(table: Table, zone: str) -> pl.DataFrame:
    assert table.kind
    columns = _READERS[table.kind](table, zone)
    return pl.DataFrame(columns).with_columns(table.rows[ROW], file=pl.lit(table.name))


def with_verdicts_from_scores(table: Table, full_marks: dict[str, float]) -> None:
    """For submissions that have scores alone. `full_marks` are those known for each problem."""
    score, problem = cells.number(table, "score"), table.column("problem")
    known = problem.replace_strict(full_marks, default=None, return_dtype=pl.Float64)
    most = cells.number(table, "max_score").fill_null(known.cast(pl.Float64))
    is_unknown = most.is_null() & (score > 1)
    table.refuse(is_unknown, "score", "is out of what? Give the full marks, or a max_score column")
    verdict = cells.verdict_of_share(score / most.fill_null(1))
    table.rows = table.rows.with_columns(verdict=verdict)


def _students(table: Table, zone: str) -> Columns:
    email = cells.text(table, "email")
    table.refuse(~email.str.contains(r"^.+@\S+$"), "email", "is not an e-mail address")
    return {
        "student": cells.key(table, "student"),
        "name": cells.text(table, "name"),
        "email": email,
        "sections": cells.names(table, "section"),
    } | {judge: cells.text(table, judge) for judge in Judge.values}


def problem_inputs(table: Table) -> Columns:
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
    except ValueError, TypeError, KeyError, RecursionError:
        return False


def _problems(table: Table, zone: str) -> Columns:
    url = cells.text(table, "url", longest=1000)
    table.refuse(~url.str.contains(r"(?i)^https?://\S+$"), "url", "is not a web address")
    host = url.str.to_lowercase().str.extract(r"^https?://(?:www\.)?([^/]+)")
    by_host = host.replace_strict(_JUDGE_HOSTS, default=None, return_dtype=pl.String)
    return problem_inputs(table) | {
        "problem": cells.key(table, "problem"),
        "title": cells.text(table, "title", longest=300),
        "url": url,
        "judge": _judge(table).fill_null(by_host),
        "rating": cells.whole(table, "rating", MAX_RATING),
        "level": cells.text(table, "level", longest=32),
        "max_score": _max_score(table),
        "is_hidden": cells.flag(table, "hidden"),
        "starts_hidden": cells.flag(table, "starts_hidden"),
    }


def _max_score(table: Table) -> pl.Series:
    max_score = cells.number(table, "max_score")
    table.refuse(max_score <= 0, "max_score", "is not above zero")
    return max_score


def _judge(table: Table) -> pl.Series:
    judge = table.column("judge").str.to_lowercase()
    table.refuse(~judge.is_in(Judge.values), "judge", f"is not one of {', '.join(Judge.values)}")
    return judge


def _contests(table: Table, zone: str) -> Columns:
    times = {name: cells.time(table, name, zone) for name in ("starts_at", "ends_at")}
    return times | {
        "contest": cells.key(table, "contest"),
        "problems": cells.names(table, "problems"),
    }


def _twins(table: Table, zone: str) -> Columns:
    return {"alias": cells.key(table, "alias"), "problem": cells.key(table, "problem")}


def _who(table: Table) -> Columns:
    is_handle = table.has("handle")
    return {
        "student": cells.key(table, "handle" if is_handle else "student"),
        "is_handle": pl.repeat(is_handle, len(table.rows), eager=True),
        "enrols": cells.flag(table, "enrols").fill_null(not is_handle),
        "judge": _judge(table),
        "problem": cells.key(table, "problem"),
    }


def _submissions(table: Table, zone: str) -> Columns:
    verdict = cells.text(table, "verdict").fill_null("")
    mode = table.column("mode").replace_strict(_MODES, default=None, return_dtype=pl.Int64)
    if not table.has("submitted_at"):
        table.notes.append("There is no submitted_at column, so rows were taken in order.")
    return _who(table) | {
        "submitted_at": cells.time(table, "submitted_at", zone),
        "judge_id": cells.text(table, "id"),
        "verdict": verdict,
        "outcome": _outcomes(table, verdict),
        "score": cells.number(table, "score"),
        "language": cells.text(table, "language"),
        "mode": mode.fill_null(cells.flag(table, "during_contest").cast(pl.Int64)),
        "is_team": cells.flag(table, "team"),
        "section": cells.text(table, "section"),
    }


def _outcomes(table: Table, verdict: pl.Series) -> pl.Series:
    counts = dict(verdict.value_counts(sort=True).iter_rows())
    meanings = {raw: read_verdict(raw) for raw in counts}
    outcomes = {raw: meaning.outcome.value for raw, meaning in meanings.items()}
    is_fault = verdict.str.to_lowercase().is_in(["failed", "rejected"])
    if is_fault.sum() >= 5 and Outcome.FAILED not in outcomes.values() and not table.has("handle"):
        reason = "may mean a judge's fault or a wrong answer; map it to SKIPPED or WRONG_ANSWER"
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


def _rounds(table: Table, zone: str) -> Columns:
    times = {name: cells.time(table, name, zone) for name in ("starts_at", "ends_at")}
    for name, column in times.items():
        table.refuse(column.is_null(), name, "is missing")
    table.refuse(times["ends_at"] <= times["starts_at"], "ends_at", "is not after starts_at")
    columns = times | _who(table) | {"round": cells.key(table, "round")}
    differs = pl.col("ends_at") != pl.col("ends_at").first().over("round", "starts_at")
    is_bad = pl.DataFrame(columns).select(differs).to_series()
    table.refuse(is_bad, "ends_at", "differs from the round's earlier rows")
    return columns | {"solved": cells.flag(table, "solved")}


_READERS: dict[Kind, Callable[[Table, str], Columns]] = {
    Kind.STUDENTS: _students,
    Kind.PROBLEMS: _problems,
    Kind.CONTESTS: _contests,
    Kind.TWINS: _twins,
    Kind.SUBMISSIONS: _submissions,
    Kind.ROUNDS: _rounds,
}
