"""What happens by the clock: recovery, refreshes, syncs, retraining and clearing up."""

from datetime import timedelta

from django.conf import settings
from django.db.models import F
from django.utils import timezone

from upsolve.common.judges import Judge
from upsolve.courses.models import Course
from upsolve.imports.models import Source, Upload
from upsolve.imports.uploads import upload_discard
from upsolve.jobs.models import Job
from upsolve.jobs.services import MAX_ATTEMPTS, announce, job_ensure

_KEEP_JOBS, _KEEP_UPLOADS = timedelta(days=30), timedelta(days=2)


def sweep() -> None:
    _recover()
    for course in Course.objects.filter(traced_revision__lt=F("revision")):
        job_ensure(course, Job.Kind.REFRESH)
    _sync()


def housekeep() -> None:
    now = timezone.now()
    Job.objects.filter(touched_at__lt=now - _KEEP_JOBS).exclude(state__in=Job.OPEN).delete()
    for upload in Upload.objects.filter(created_at__lt=now - _KEEP_UPLOADS):
        upload_discard(upload)
    if settings.UPSOLVE_RETRAIN_DAYS:
        due = now - timedelta(days=settings.UPSOLVE_RETRAIN_DAYS)
        changed = Course.objects.filter(is_archived=False, trained_at__lt=due)
        for course in changed.filter(imports__started_at__gt=F("trained_at")).distinct():
            job_ensure(course, Job.Kind.TRAIN_TRACING)


def _recover() -> None:
    """From dead workers, and from lost messages."""
    now, silence = timezone.now(), timedelta(seconds=settings.UPSOLVE_JOB_SILENCE_SECONDS)
    for job in Job.objects.filter(state__in=Job.OPEN, touched_at__lt=now - silence / 6):
        unchanged = Job.objects.filter(pk=job.pk, state=job.state, touched_at=job.touched_at)
        if job.state == Job.State.RUNNING and job.touched_at > now - silence:
            continue
        if job.attempts >= MAX_ATTEMPTS:
            cause = (
                f"The worker stopped {job.attempts} times during this job. It may be out of memory."
            )
            unchanged.update(state=Job.State.FAILED, message=cause, touched_at=now)
        elif unchanged.update(state=Job.State.QUEUED, touched_at=now):
            announce(job, is_overdue=True)


def _sync() -> None:
    if not settings.UPSOLVE_SYNC_MINUTES:
        sources = Source.objects.exclude(pass_began=None)
    else:
        sources = Source.objects.all()
    due = timezone.now() - timedelta(minutes=settings.UPSOLVE_SYNC_MINUTES)
    for source in sources.filter(course__is_archived=False).select_related("course"):
        has_new_handles = (
            source.judge != Judge.DOMJUDGE
            and not source.error
            and source.handles().filter(tried_at=None).exists()
        )
        if source.pass_began or not source.tried_at or source.tried_at < due or has_new_handles:
            job_ensure(source.course, Job.Kind.SYNC, source.pk)
