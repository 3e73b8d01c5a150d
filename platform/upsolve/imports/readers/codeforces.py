"""Replies of the Codeforces API: user.status, contest.status, problemset.problems, contest.list."""

from collections import defaultdict
from typing import Any

from upsolve.common.errors import UserError
from upsolve.common.judges import Judge
from upsolve.imports.files import File
from upsolve.imports.tables import Kind, Table
from upsolve.submissions.verdicts import explained

_FIRST_GYM = 100_000
_MODES = {"CONTESTANT": "contest", "OUT_OF_COMPETITION": "contest", "VIRTUAL": "virtual"}
Record = dict[str, Any]


def read_file(file: File) -> list[Table] | None:
    reply, result = file.first_record, list(file.records.values())
    if reply.get("status") == "FAILED" and "comment" in reply:
        raise UserError(f"{file.name} is an error from Codeforces: {reply['comment']}.")
    if is_reply := reply.get("status") == "OK" and isinstance(reply.get("result"), list | dict):
        result = reply["result"]
    if isinstance(result, dict) and "problemStatistics" in result:
        return problem_set(file.name, result["problems"])
    if result and isinstance(result, list) and "creationTimeSeconds" in result[0]:
        return submissions(file.name, result)
    if result and isinstance(result, list) and {"phase", "durationSeconds"} <= result[0].keys():
        return contests(file.name, result)
    if is_reply and result:
        raise UserError(
            f"{file.name} is from Codeforces, but has no submissions, problems or contests."
        )
    return [] if is_reply else None


def _key(problem: Record) -> str:
    return f"{problem.get('contestId') or problem['problemsetName']}{problem['index']}"


def _problem(problem: Record) -> Record:
    contest, index = problem.get("contestId"), problem["index"]
    path = f"problemsets/{problem.get('problemsetName')}/problem/99999/{index}"
    if contest:
        path = f"{'gym' if int(contest) >= _FIRST_GYM else 'contest'}/{contest}/problem/{index}"
    return {
        "problem": _key(problem),
        "title": problem["name"],
        "rating": problem.get("rating"),
        "skills": problem["tags"],
        "url": f"https://codeforces.com/{path}",
    }


def problem_set(name: str, problems: list[Record]) -> list[Table]:
    listed = defaultdict(list)
    for problem in problems:
        listed[problem.get("contestId")].append(_key(problem))
    rounds = [{"contest": key, "problems": sorted(keys)} for key, keys in listed.items() if key]
    return [
        Table.of(name, Kind.PROBLEMS, list(map(_problem, problems))),
        Table.of(name, Kind.CONTESTS, rounds),
    ]


def contests(name: str, listed: list[Record]) -> list[Table]:
    rows = [
        {
            "contest": contest["id"],
            "starts_at": start,
            "ends_at": int(start) + int(contest["durationSeconds"]),
        }
        for contest in listed
        if (start := contest.get("startTimeSeconds"))
    ]
    return [Table.of(name, Kind.CONTESTS, rows)]


def submissions(name: str, sent: list[Record], owner: str = "") -> list[Table]:
    """In one person's history, team-mates are not the course's students."""
    members = [{member["handle"] for member in s["author"]["members"]} for s in sent]
    everywhere = set.intersection(*members) if members else set()
    owner = owner or (everywhere.pop() if len(everywhere) == 1 else "")
    rows, numbers, starts = [], [], {}
    for index in sorted(range(len(sent)), key=lambda index: int(sent[index]["id"])):
        submission, author = sent[index], sent[index]["author"]
        verdict = submission.get("verdict", "TESTING")
        is_provisional = verdict == "OK" and submission.get("testset") == "PRETESTS"
        for handle in [owner] if owner else sorted(members[index]):
            numbers.append(index + 1)
            rows.append({
                "handle": handle, "judge": Judge.CODEFORCES, "enrols": bool(owner),
                "id": submission["id"], "problem": _key(submission["problem"]),
                "submitted_at": submission["creationTimeSeconds"],
                "verdict": explained("PRETESTS_PASSED", "TESTING") if is_provisional else verdict,
                "language": submission.get("programmingLanguage"),
                "mode": _MODES.get(author["participantType"], "practice"),
                "team": len(members[index]) > 1,
            })  # fmt: skip
        if author["participantType"] in ("PRACTICE", "CONTESTANT") and "startTimeSeconds" in author:
            starts[author["contestId"]] = author["startTimeSeconds"]
    problems = {_key(s["problem"]): _problem(s["problem"]) for s in sent}
    return [
        Table.of(name, Kind.SUBMISSIONS, rows, numbers),
        Table.of(name, Kind.PROBLEMS, list(problems.values())),
        Table.of(name, Kind.CONTESTS, [{"contest": c, "starts_at": t} for c, t in starts.items()]),
    ]
