from collections.abc import Iterator
from datetime import datetime
from functools import cached_property
from itertools import count
from typing import Any
from urllib.parse import quote

from django.conf import settings

from upsolve.common.judges import Judge
from upsolve.imports.judges.connection import Connection, JudgeDownError, UnknownHandleError
from upsolve.imports.models import Source
from upsolve.imports.tables import Kind, Table
from upsolve.submissions.verdicts import explained

SECONDS_APART = 0.75
Record = dict[str, Any]


class Client:
    def __init__(self, source: Source) -> None:
        self._address = (source.address or settings.UPSOLVE_DMOJ_URL).rstrip("/")
        headers = {"Authorization": f"Bearer {source.token}"} if source.token else {}
        self._connection = Connection(self._address, bool(source.address), SECONDS_APART, **headers)

    def submissions(self, handle: str, since: float) -> list[Table]:
        """DMOJ has no filter by time, so each of a student's pages is asked for."""
        sent = list(self._objects("submissions", user=handle))
        if not sent:
            status, reply = self._connection.get(f"api/v2/user/{quote(handle, safe='')}")
            if status == 404 and "error" in reply.first_record:
                raise UnknownHandleError("DMOJ does not know this handle.")
        sent = [s for s in sent if datetime.fromisoformat(s["date"]).timestamp() >= since]
        rows = [
            {
                "handle": handle, "judge": Judge.DMOJ, "id": s["id"], "problem": s["problem"],
                "submitted_at": s["date"], "verdict": self._verdict(s), "score": s["points"],
                "language": s["language"], "during_contest": bool(s.get("contest")),
            }
            for s in sent
        ]  # fmt: skip
        problems = [
            {
                "problem": code, "judge": Judge.DMOJ, "title": problem["name"],
                "skills": problem["types"], "max_score": float(problem["points"]) or None,
                "url": f"{self._address}/problem/{quote(code)}",
            }
            for code in dict.fromkeys(s["problem"] for s in sent)
            if (problem := self._problems.get(code))
        ]  # fmt: skip
        return [Table.of(handle, Kind.SUBMISSIONS, rows), Table.of(handle, Kind.PROBLEMS, problems)]

    def _verdict(self, sent: Record) -> str | None:
        """AC with less than the problem's points is no solve. SC only marks tests not run."""
        full = float(self._problems.get(sent["problem"], {}).get("points", 0))
        if sent["result"] == "AC" and float(sent["points"] or 0) < full - 1e-6:
            return explained("AC", "PARTIAL")
        return explained("SC", "SKIPPED") if sent["result"] == "SC" else sent["result"]

    @cached_property
    def _problems(self) -> dict[str, Record]:
        return {problem["code"]: problem for problem in self._objects("problems")}

    def _objects(self, what: str, **filters: str) -> Iterator[Record]:
        for page in count(1):
            status, reply = self._connection.get(f"api/v2/{what}", page=page, **filters)
            if status != 200 or page > 200:
                raise JudgeDownError(f"DMOJ answered page {page} of {what} with HTTP {status}.")
            yield from reply.first_record["data"]["objects"]
            if not reply.first_record["data"]["has_more"]:
                return
