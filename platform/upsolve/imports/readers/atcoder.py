"""A user's submissions, and the list of problems, from AtCoder Problems."""

import re
from typing import Any

from upsolve.common.judges import Judge
from upsolve.imports.files import File
from upsolve.imports.tables import Kind, Table
from upsolve.submissions.verdicts import explained


def read_file(file: File) -> list[Table] | None:
    fields, records = file.first_record.keys(), list(file.records.values())
    if {"epoch_second", "problem_id", "user_id"} <= fields:
        return submissions(file.name, records)
    if {"id", "contest_id", "problem_index", "name"} <= fields:
        rows = [_problem(r["id"], r["contest_id"]) | {"title": r["name"]} for r in records]
        return [Table.of(file.name, Kind.PROBLEMS, rows)]
    return None


def _problem(key: str, contest: str) -> dict[str, str]:
    return {"problem": key, "url": f"https://atcoder.jp/contests/{contest}/tasks/{key}"}


def _verdict(result: str) -> str:
    """While a submission is being judged, its result reads like 3/20."""
    return explained(result, "TESTING") if re.match(r"\d+/", result) else result


def submissions(name: str, sent: list[dict[str, Any]]) -> list[Table]:
    numbered = sorted(enumerate(sent, 1), key=lambda pair: int(pair[1]["id"]))
    rows = [
        {
            "handle": s["user_id"], "judge": Judge.ATCODER, "enrols": True, "id": s["id"],
            "problem": s["problem_id"], "submitted_at": s["epoch_second"],
            "verdict": _verdict(s["result"]), "language": s.get("language"),
        }
        for _, s in numbered
    ]  # fmt: skip
    problems = {s["problem_id"]: _problem(s["problem_id"], s["contest_id"]) for _, s in numbered}
    return [
        Table.of(name, Kind.SUBMISSIONS, rows, [number for number, _ in numbered]),
        Table.of(name, Kind.PROBLEMS, list(problems.values())),
    ]
