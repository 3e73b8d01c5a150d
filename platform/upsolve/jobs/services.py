"""Queues jobs and runs them. The polling runner and Celery both come through here."""

import logging
import threading
from contextlib import suppress
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.db import DatabaseError, InterfaceError, OperationalError, connection, transaction
from django.db.models import F, QuerySet
from django.utils import timezone
from django.utils.module_loading import import_string

from upsolve.common.errors import UserError
from upsolve.courses.models import Course
from upsolve.jobs.models import Job
lazy from upsolve.config.celery import app

logger = logging.getLogger(__name__)

# Named, not imported: they need torch, which a web process must not load.
# Each takes a course, a progress callback and any target, and returns a sentence on what it did.
FUNCTIONS = {
    Job.Kind.REFRESH: "upsolve.mastery.services.refresh",
    Job.Kind.ESTIMATE: "upsolve.estimates.services.estimate_one",
    Job.Kind.PREVIEW: "upsolve.imports.uploads.preview",
    Job.Kind.IMPORT: "upsolve.imports.uploads.run_import",
    Job.Kind.SYNC: "upsolve.imports.sync.sync",
    Job.Kind.ENCODE: "upsolve.estimates.services.encode",
    Job.Kind.REVIEW: "upsolve.mastery.training.review",
    Job.Kind.TRAIN_TRACING: "upsolve.mastery.training.train",
    Job.Kind.TRAIN_DIFFICULTY: "upsolve.estimates.training.train",
}
_LONG = (Job.Kind.ENCODE, Job.Kind.REVIEW, Job.Kind.TRAIN_TRACING, Job.Kind.TRAIN_DIFFICULTY)
CPU_QUEUE = "cpu"  # with Celery, where a long job goes if no GPU worker takes it
MAX_ATTEMPTS = 3
HEARTBEAT_SECONDS = 0.5
PAUSE_AFTER_FAILURE = timedelta(minutes=5)


class JobStoppedError(Exception):
    """The job was cancelled, or handed to another worker."""


@transaction.atomic
def job_enqueue(
    course: Course, kind: str, requested_by: Any = None, target: int | None = None
) -> Job:
    """Asking again while the same job is still waiting gives that job."""
    if waiting := course.jobs.filter(kind=kind, target=target, state=Job.State.QUEUED).first():
        return waiting
    queue = Job.Queue.GPU if kind in _LONG else Job.Queue.SHORT
    job = course.jobs.create(kind=kind, queue=queue, requested_by=requested_by, target=target)
    transaction.on_commit(lambda: announce(job))
    return job


def job_ensure(course: Course, kind: str, target: int | None = None) -> None:
    """For work that nobody asked for: not if it is under way, or has just failed."""
    last = course.jobs.filter(kind=kind, target=target).first()
    is_recent = last and last.touched_at > timezone.now() - PAUSE_AFTER_FAILURE
    if not last or not (last.is_open or (is_recent and last.state != Job.State.DONE)):
        job_enqueue(course, kind, target=target)


def job_cancel(job: Job) -> None:
    """A running job stops at its next report of progress."""
    still_open = Job.objects.filter(pk=job.pk, state__in=Job.OPEN)
    still_open.update(state=Job.State.CANCELLED, stage="", touched_at=timezone.now())
    job.refresh_from_db()


def announce(job: Job, is_overdue: bool = False) -> None:
    if not settings.CELERY_BROKER_URL:
        return
    queues = [job.queue] + [CPU_QUEUE] * (is_overdue and job.queue == Job.Queue.GPU)
    try:
        for queue in queues:
            # It expires so that a queue without a worker does not fill up.
            app.send_task("upsolve.run_job", [job.pk], queue=queue, retry=False, expires=600)
    except Exception as error:  # whatever the broker's fault, the sweep announces it again
        logger.warning("Job %s could not be announced: %s", job.pk, type(error).__name__)
        waiting = Job.objects.filter(pk=job.pk, state=Job.State.QUEUED)
        waiting.update(stage="Waiting: the broker is not answering")


def job_run_next(queue: str) -> bool:
    """Runs a waiting job, taking those that someone is watching first."""
    waiting = Job.objects.filter(queue=queue, state=Job.State.QUEUED)
    job = waiting.exclude(requested_by=None).last() or waiting.last()
    return job is not None and job_run(job.pk)


def job_run(job_id: int) -> bool:
    """Does nothing unless the job is waiting, so a doubled message is harmless."""
    claimed = Job.objects.filter(pk=job_id, state=Job.State.QUEUED).update(
        state=Job.State.RUNNING,
        attempts=F("attempts") + 1,
        stage="Starting",
        touched_at=timezone.now(),
    )
    if not claimed:
        return False
    job = Job.objects.get(pk=job_id)
    # If the sweep hands the job to another worker, this attempt no longer writes to the row.
    attempt = Job.objects.filter(pk=job_id, state=Job.State.RUNNING, attempts=job.attempts)
    heartbeat = _Heartbeat(attempt)
    heartbeat.start()
    try:
        function = import_string(FUNCTIONS[Job.Kind(job.kind)])
        target = [] if job.target is None else [job.target]
        state, message = Job.State.DONE, function(job.course, heartbeat.report, *target)
    except JobStoppedError:
        return True
    except UserError as error:
        state, message = Job.State.FAILED, str(error)
    except (OperationalError, InterfaceError) as error:
        logger.warning("Job %s lost the database: %s", job_id, type(error).__name__)
        connection.close()
        is_last = job.attempts >= MAX_ATTEMPTS
        state = Job.State.FAILED if is_last else Job.State.QUEUED
        message = f"The database failed: {' '.join(str(error).split())[:200]}"
    except Exception as error:
        logger.exception("Job %s failed", job_id)
        state, message = Job.State.FAILED, f"{type(error).__name__}: {error}"
    finally:
        heartbeat.stop()
    attempt.update(
        state=state,
        message=message,
        stage="",
        percent=100 * (state == Job.State.DONE),
        touched_at=timezone.now(),
    )
    return True


class _Heartbeat(threading.Thread):
    """Writes progress on its own connection, so a long step never looks like a dead worker."""

    def __init__(self, attempt: QuerySet[Job]) -> None:
        super().__init__(daemon=True)
        self._attempt = attempt
        self._progress: dict[str, Any] = {}
        self._is_disowned = False
        self._stopping = threading.Event()

    def report(self, stage: str, done: int, total: int) -> None:
        if self._is_disowned:
            raise JobStoppedError
        self._progress = {"stage": stage[:100], "percent": 100 * done // max(total, 1)}

    def run(self) -> None:
        while not self._stopping.wait(HEARTBEAT_SECONDS):
            with suppress(DatabaseError, InterfaceError):  # the next beat tries again
                beat = self._attempt.update(touched_at=timezone.now(), **self._progress)
                self._is_disowned = not beat
            connection.close_if_unusable_or_obsolete()
        connection.close()

    def stop(self) -> None:
        self._stopping.set()
        self.join()
