from itertools import count
from typing import Any

from django.conf import settings

from upsolve.imports.judges.connection import Connection, JudgeDownError, UnknownHandleError
from upsolve.imports.models import Source
from upsolve.imports.readers import codeforces as reader
from upsolve.imports.tables import Table

SECONDS_APART = 2.1
FIRST_PAGE, LATER_PAGE = 200, 5000


class Client:
    def __init__(self, source: Source) -> None:
        self._connection = Connection(settings.UPSOLVE_CODEFORCES_URL, False, SECONDS_APART)

    def submissions(self, handle: str, since: float) -> list[Table]:
        """Newest first, so a submission made meanwhile repeats a row and never hides one."""
        sent: list[dict[str, Any]] = []
        for page in count():
            size = FIRST_PAGE if since and not page else LATER_PAGE
            found = self._call("user.status", handle=handle, count=size, **{"from": len(sent) + 1})
            sent += found
            if len(found) < size or int(found[-1]["creationTimeSeconds"]) < since:
                break
        return reader.submissions(handle, sent, handle)

    def catalogue(self) -> list[Table]:
        problems = reader.problem_set("Codeforces", self._call("problemset.problems")["problems"])
        return problems + reader.contests("Codeforces", self._call("contest.list"))

    def _call(self, method: str, **parameters: Any) -> Any:
        for _ in range(3):
            reply = self._connection.get(f"api/{method}", lang="en", **parameters)[1].first_record
            if reply.get("status") == "OK":
                return reply["result"]
            comment = str(reply.get("comment"))[:200]
            if comment.startswith("handle"):
                raise UnknownHandleError(f"Codeforces does not know this handle: {comment}")
            if "limit exceeded" not in comment:
                break
        raise JudgeDownError(f"Codeforces refused the call: {comment}")
