"""The event feed of the CLICS Contest API, as DOMjudge and others write it."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import Any

from upsolve.common.errors import UserError
from upsolve.common.judges import Judge
from upsolve.imports.files import File
from upsolve.imports.tables import Kind, Table
from upsolve.submissions.verdicts import explained

Record = dict[str, Any]
State = dict[str, dict[str, Record]]
_TYPES = {"contest", "contests", "state", "teams", "problems", "submissions", "judgements"}
# RE is "rejected" here. Any other type that does not solve is a wrong answer.
_FAILURES = {
    "TLE": "TIME_LIMIT_EXCEEDED", "CE": "COMPILATION_ERROR",
    "RTE": "RUNTIME_ERROR", "MLE": "RUNTIME_ERROR",
    "JE": "SKIPPED", "SE": "SKIPPED", "CS": "SKIPPED",
}  # fmt: skip


def read_file(file: File) -> list[Table] | None:
    events = file.records.values()
    if "data" not in file.first_record or not any(str(e.get("type")) in _TYPES for e in events):
        return None
    state = _folded(events)
    contest = next(iter((state["contest"] | state["contests"]).values()), None)
    if contest is None:
        raise UserError(f"{file.name} is an event feed without its contest. It may be cut short.")
    teams, labels = _teams(state), {k: p.get("label") or k for k, p in state["problems"].items()}
    keys = {key: f"{contest['id']}/{label}" for key, label in labels.items()}
    problems = [
        {
            "problem": keys[key], "title": problem.get("name"), "judge": Judge.DOMJUDGE,
            "time_limit_ms": round(1000 * float(problem.get("time_limit") or 0)) or None,
        }
        for key, problem in state["problems"].items()
    ]  # fmt: skip
    period, verdicts = _period(contest), _verdicts(state)
    sent = sorted(state["submissions"].values(), key=lambda s: (_time(s["time"]), s["id"]))
    rows = [
        teams.get(s["team_id"], {}) | {
            "id": f"{contest['id']}/{s['id']}", "problem": keys.get(s["problem_id"]),
            "submitted_at": s["time"], "verdict": verdicts.get(s["id"]),
            "language": s.get("language_id"),
            "during_contest": bool(period and period[0] <= _time(s["time"]) <= period[1]),
        }
        for s in sent
    ]  # fmt: skip
    work = Table.of(file.name, Kind.SUBMISSIONS, rows)
    work.leave_out(work.column("handle").is_null(), "from a hidden, jury or deleted team")
    work.leave_out(work.column("problem").is_null(), "for a problem that is not in the feed")
    tables = [Table.of(file.name, Kind.PROBLEMS, problems), work]
    if period:
        times = {"starts_at": period[0].isoformat(), "ends_at": period[1].isoformat()}
        offers = [
            team | times | {"round": contest["id"], "problem": key}
            for team in teams.values()
            for key in keys.values()
        ]
        tables.append(Table.of(file.name, Kind.ROUNDS, offers))
    return tables


def _folded(events: Iterable[Record]) -> State:
    """Events repeat, and the last for an object wins."""
    state: State = defaultdict(dict)
    for event in events:
        kind, data = event["type"], event.get("data")
        if isinstance(data, list):
            state[kind] = {item["id"]: item for item in data}
        elif data is None or event.get("op") == "delete":
            state[kind].pop(data["id"] if data else event.get("id", ""), None)
        elif "id" in data:
            state[kind][data["id"]] = data
    return state


def _teams(state: State) -> dict[str, Record]:
    """Ids change from contest to contest, so a team's handle is its name."""
    unseen = {key for key, group in state["groups"].items() if group.get("hidden")}
    teams = {
        key: team
        for key, team in state["teams"].items()
        if not team.get("hidden") and not unseen & set(team.get("group_ids") or ())
    }
    names = Counter(team["name"].strip().casefold() for team in teams.values())
    return {
        key: {
            "handle": name if names[name.casefold()] == 1 else f"{name} ({key})",
            "judge": Judge.DOMJUDGE,
        }
        for key, team in teams.items()
        for name in [team["name"].strip()]
    }


def _verdicts(state: State) -> dict[str, str]:
    finished = [
        judgement
        for judgement in state["judgements"].values()
        if judgement.get("judgement_type_id") and judgement.get("current") is not False
    ]
    verdicts = {}
    for judgement in sorted(finished, key=lambda j: _time(j.get("end_time") or j["start_time"])):
        word = judgement["judgement_type_id"]
        solves = state["judgement-types"][word]["solved"]
        meaning = "OK" if solves else _FAILURES.get(word, "WRONG_ANSWER")
        verdicts[judgement["submission_id"]] = explained(word, meaning)
    return verdicts


def _period(contest: Record) -> tuple[datetime, datetime] | None:
    if not contest.get("start_time"):
        return None
    hours, minutes, seconds = map(float, contest["duration"].split(":"))
    starts = _time(contest["start_time"])
    return starts, starts + timedelta(hours=hours, minutes=minutes, seconds=seconds)


def _time(text: str) -> datetime:
    return datetime.fromisoformat(text)
