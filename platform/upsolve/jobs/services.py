"""Queues jobs and runs them. The polling runner and Celery both come through here."""

import logging
import threading
from contextlib import suppress
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.db import DatabaseError, connection, transaction
from django.db.models import F, QuerySet
from django.utils import timezone
from django.utils.module_loading import import_string

from upsolve.common.errors import UserError
from upsolve.courses.models import Course
from upsolve.jobs.models import Job

logger = logging.getLogger(__name__)

# Named, not imported: they need torch, which a web process must not load.
# Each takes a course and a progress callback, and returns a sentence on what it did.
FUNCTIONS = {
    Job.Kind.REFRESH: "upsolve.mastery.services.refresh",
    Job.Kind.ESTIMATE: "upsolve.estimates.services.estimate_with_encoders",
    Job.Kind.REVIEW: "upsolve.mastery.training.review",
    Job.Kind.TRAIN_TRACING: "upsolve.mastery.training.train",
    Job.Kind.TRAIN_DIFFICULTY: "upsolve.estimates.services.train",
}
MAX_ATTEMPTS = 3
HEARTBEAT_SECONDS = 1
SILENCE = timedelta(seconds=90)
PAUSE_AFTER_FAILURE = timedelta(minutes=5)
KEEP_FINISHED = timedelta(days=30)


@transaction.atomic
def job_enqueue(course: Course, kind: str, requested_by: Any = None) -> Job:
    """Asking again while the same job is still waiting gives that job."""
    if waiting := course.jobs.filter(kind=kind, state=Job.State.QUEUED).first():
        return waiting
    queue = Job.Queue.SHORT if kind == Job.Kind.REFRESH else Job.Queue.GPU
    job = course.jobs.create(kind=kind, queue=queue, requested_by=requested_by)
    transaction.on_commit(lambda: _announce(job))
    return job


def _announce(job: Job) -> None:
    if not settings.CELERY_BROKER_URL:
        return
    from upsolve.config.celery import app

    try:
        app.send_task("upsolve.run_job", [job.pk], queue=job.queue, retry=False)
    except Exception as error:  # whatever the broker's fault, the sweep announces it again
        logger.warning("Job %s could not be announced: %s", job.pk, error)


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
        state, message = Job.State.DONE, function(job.course, heartbeat.report)
    except UserError as error:
        state, message = Job.State.FAILED, str(error)
    except Exception as error:
        logger.exception("Job %s failed", job_id)
        state, message = Job.State.FAILED, f"{type(error).__name__}: {error}"
    finally:
        heartbeat.stop()
    attempt.update(state=state, message=message, stage="", percent=100, touched_at=timezone.now())
    return True


class _Heartbeat(threading.Thread):
    """Writes progress on its own connection, so a long step never looks like a dead worker."""

    def __init__(self, attempt: QuerySet[Job]) -> None:
        super().__init__(daemon=True)
        self._attempt = attempt
        self._progress: dict[str, Any] = {}
        self._stopping = threading.Event()

    def report(self, stage: str, done: int, total: int) -> None:
        self._progress = {"stage": stage, "percent": 100 * done // max(total, 1)}

    def run(self) -> None:
        while not self._stopping.wait(HEARTBEAT_SECONDS):
            with suppress(DatabaseError):  # the next beat tries again
                self._attempt.update(touched_at=timezone.now(), **self._progress)
            connection.close_if_unusable_or_obsolete()
        connection.close()

    def stop(self) -> None:
        self._stopping.set()
        self.join()


def sweep() -> None:
    """Recovers from dead workers and lost messages, and refreshes courses that have changed."""
    now = timezone.now()
    for job in Job.objects.filter(
        state__in=[Job.State.QUEUED, Job.State.RUNNING], touched_at__lt=now - SILENCE
    ):
        unchanged = Job.objects.filter(pk=job.pk, state=job.state, touched_at=job.touched_at)
        if job.attempts >= MAX_ATTEMPTS:
            cause = (
                f"The worker stopped {job.attempts} times during this job. It may be out of memory."
            )
            unchanged.update(state=Job.State.FAILED, message=cause, touched_at=now)
        elif unchanged.update(state=Job.State.QUEUED, touched_at=now):
            _announce(job)
    for course in Course.objects.filter(traced_revision__lt=F("revision")):
        refresh_soon(course)


def refresh_soon(course: Course) -> None:
    last = course.jobs.filter(kind=Job.Kind.REFRESH).first()
    has_just_failed = (
        last
        and last.state == Job.State.FAILED
        and last.touched_at > timezone.now() - PAUSE_AFTER_FAILURE
    )
    if not (last and last.is_open) and not has_just_failed:
        job_enqueue(course, Job.Kind.REFRESH)
        course.jobs.filter(
            state=Job.State.DONE, touched_at__lt=timezone.now() - KEEP_FINISHED
        ).delete()
