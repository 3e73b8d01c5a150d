from base64 import b64encode
from urllib.parse import quote

from upsolve.imports.judges.connection import Connection, JudgeDownError
from upsolve.imports.models import Source
from upsolve.imports.readers import clics
from upsolve.imports.tables import Table

SECONDS_APART = 1.0
_TYPES = "contest,contests,groups,teams,problems,judgement-types,submissions,judgements"


def contest(source: Source) -> list[Table]:
    """The whole feed each time, since a late event may change the meaning of an early one."""
    headers = {"Authorization": f"Basic {b64encode(source.token.encode()).decode()}"}
    connection = Connection(source.address, True, SECONDS_APART, **headers if source.token else {})
    path = f"api/v4/contests/{quote(source.contest, safe='')}/event-feed"
    status, reply = connection.get(path, stream="false", types=_TYPES)
    if status != 200 or (tables := clics.read_file(reply)) is None:
        raise JudgeDownError(
            f"DOMjudge answered with HTTP {status} and no feed. Check the contest's id, and that"
            " the account has the API reader role."
        )
    return tables
