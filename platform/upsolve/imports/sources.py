"""Adds and changes the judges that a course syncs with."""

from typing import Any

from django.db import transaction

from upsolve.common.errors import UserError, saved
from upsolve.common.judges import Judge
from upsolve.imports.judges.connection import parse_address
from upsolve.imports.models import Source
from upsolve.jobs.models import Job
from upsolve.jobs.services import job_enqueue


@transaction.atomic
def source_add(source: Source, user: Any) -> Source:
    if source.judge == Judge.DOMJUDGE and not (source.address and source.contest):
        raise UserError("DOMjudge needs its address and a contest's id.")
    if source.judge != Judge.DOMJUDGE:
        source.contest = ""
    if source.judge in (Judge.CODEFORCES, Judge.ATCODER):
        source.address = source.token = ""
    if source.address:
        parse_address(source.address)
    if not (source.token.isascii() and source.token.isprintable()):
        raise UserError("The token holds a character that cannot be sent.")
    source_sync(saved(source, "The course has this source already."), user)
    return source


def source_sync(source: Source, user: Any, from_the_start: bool = False) -> Job:
    if from_the_start:
        source.handles().update(is_read_whole=False)
    return job_enqueue(source.course, Job.Kind.SYNC, user, source.pk)
