"""Brings a source's new submissions in, a few handles at a time so that other jobs get a turn."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any

from django.db.models import F, Q
from django.utils import timezone

from tracing.course import Progress
from upsolve.common.errors import UserError
from upsolve.common.judges import Judge
from upsolve.courses.models import Course
from upsolve.courses.services import mark_stale
from upsolve.imports.judges import atcoder, codeforces, dmoj, domjudge
from upsolve.imports.judges.connection import JudgeDownError
from upsolve.imports.models import Import, Source
from upsolve.imports.services import Options, import_tables
from upsolve.students.models import Handle

TURN_SECONDS = 15
REJUDGE_WINDOW = timedelta(days=14)
_CATALOGUE_AGE = timedelta(days=1)
_MOST_OUTAGES = 3
_CLIENTS: dict[str, Any] = {
    Judge.CODEFORCES: codeforces.Client,
    Judge.ATCODER: atcoder.Client,
    Judge.DMOJ: dmoj.Client,
}
_SYNC = Options(Import.Origin.SYNC, covers_everyone=False)


def sync(course: Course, progress: Progress, source_id: int) -> str:
    row = course.sources.filter(pk=source_id)
    if not (source := row.first()):
        raise UserError("The source has been removed.")
    if source.pass_began is None:
        source.pass_began = timezone.now()
        row.update(pass_began=source.pass_began, error="")
    try:
        with _unexpected_replies(source):
            if source.judge == Judge.DOMJUDGE:
                tables = domjudge.contest(source)
                import_tables(course, tables, str(source), Options(Import.Origin.SYNC), progress)
            elif left := _sync_handles(source, progress):
                return f"{source}: {left:,} handles to go."
    except UserError as error:
        row.update(pass_began=None, tried_at=timezone.now(), error=str(error))
        raise
    row.update(pass_began=None, tried_at=timezone.now())
    row.filter(error="").update(synced_at=source.pass_began)
    failed = course.handles.filter(judge=source.judge).exclude(error="").count()
    return f"{source}: done." + f" {failed:,} handles could not be read." * bool(failed)


@contextmanager
def _unexpected_replies(source: Source) -> Iterator[None]:
    try:
        yield
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        raise JudgeDownError(
            f"{source} sent a reply that is not as documented ({error!r})."
        ) from None


def _sync_handles(source: Source, progress: Progress) -> int:
    """Returns how many are left for the next turn."""
    client, deadline = _CLIENTS[source.judge](source), time.monotonic() + TURN_SECONDS
    due = source.handles().filter(Q(tried_at=None) | Q(tried_at__lt=source.pass_began))
    handles, outages = list(due.order_by(F("tried_at").asc(nulls_first=True))), 0
    _sync_catalogue(source, client)
    for done, handle in enumerate(handles):
        if done and time.monotonic() > deadline:
            return len(handles) - done
        progress(f"Reading {source}", done, len(handles))
        try:
            with _unexpected_replies(source):
                _sync_handle(source, client, handle)
            outages = 0
        except UserError as error:
            Handle.objects.filter(pk=handle.pk).update(tried_at=timezone.now(), error=str(error))
            if isinstance(error, JudgeDownError):
                Source.objects.filter(pk=source.pk).update(error=str(error))
                if (outages := outages + 1) == min(_MOST_OUTAGES, len(handles)):
                    raise
    return 0


def _sync_catalogue(source: Source, client: Any) -> None:
    is_fresh = source.catalogue_at and source.catalogue_at > timezone.now() - _CATALOGUE_AGE
    if source.judge != Judge.CODEFORCES or is_fresh:
        return
    row = Source.objects.filter(pk=source.pk)
    try:
        tables = client.catalogue()
    except JudgeDownError as error:  # submissions are worth having without it
        row.update(error=str(error))
        return
    options = Options(Import.Origin.SYNC, Judge.CODEFORCES, covers_everyone=False)
    for owner in [None, source.course] if source.recommends_catalogue else [None]:
        import_tables(owner, tables, "The Codeforces problem set", options)
    row.update(catalogue_at=timezone.now())


def _sync_handle(source: Source, client: Any, handle: Handle) -> None:
    course, began, last = source.course, timezone.now(), handle.synced_at
    since = (last - REJUDGE_WINDOW).timestamp() if last and handle.is_read_whole else 0
    tables = client.submissions(handle.name, since)
    row = Handle.objects.filter(pk=handle.pk, name=handle.name)
    if not row.exists():  # renamed or removed while the judge was answering
        return
    import_tables(course, tables, f"{source}", _SYNC)
    row.update(synced_at=began, tried_at=timezone.now(), error="", is_read_whole=True)
    ended = handle.student.offers.filter(round__ends_at__lte=began, solved=None)
    if (ended.filter(round__ends_at__gt=last) if last else ended).exists():
        mark_stale(course, [handle.student_id])
