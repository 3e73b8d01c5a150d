from typing import Any

from django.conf import settings

from upsolve.imports.judges.connection import Connection, JudgeDownError
from upsolve.imports.models import Source
from upsolve.imports.readers import atcoder as reader
from upsolve.imports.tables import Table

SECONDS_APART = 1.1
PAGE = 500


class Client:
    """Through AtCoder Problems, which answers for an unknown user as for an idle one."""

    def __init__(self, source: Source) -> None:
        self._connection = Connection(settings.UPSOLVE_ATCODER_URL, False, SECONDS_APART)

    def submissions(self, handle: str, since: float) -> list[Table]:
        sent: dict[str, dict[str, Any]] = {}
        start = int(since)
        while True:
            status, reply = self._connection.get(
                "atcoder-api/v3/user/submissions", user=handle, from_second=start
            )
            if status != 200:
                raise JudgeDownError(f"AtCoder Problems answered with HTTP {status}.")
            sent |= {
                record["id"]: record | {"user_id": handle} for record in reply.records.values()
            }
            if len(reply.records) < PAGE:
                return reader.submissions(handle, list(sent.values()))
            # The last second is asked for again, since the page may have ended within it.
            start = max(start + 1, *(int(r["epoch_second"]) for r in reply.records.values()))
