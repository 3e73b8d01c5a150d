from datetime import timedelta

import pytest
from django.conf import settings
from django.core.files.storage import default_storage
from django.utils import timezone

from tracing.evaluation import Holdout
from tracing.tracer import Tracer
from upsolve.courses.services import mark_stale
from upsolve.jobs import services
from upsolve.jobs.models import Job
from upsolve.jobs.schedule import sweep
from upsolve.jobs.versions import version_in_service, version_use
from upsolve.mastery.models import Review


def silence(job, **fields):
    long_ago = timezone.now() - timedelta(seconds=settings.UPSOLVE_JOB_SILENCE_SECONDS + 1)
    Job.objects.filter(pk=job.pk).update(touched_at=long_ago, **fields)
    sweep()
    job.refresh_from_db()


def test_a_job_delivered_twice_runs_once(course):
    job = services.job_enqueue(course, Job.Kind.REVIEW)
    assert services.job_enqueue(course, Job.Kind.REVIEW) == job
    assert [services.job_run(job.pk), services.job_run(job.pk)] == [True, False]
    job.refresh_from_db()
    assert (job.state, job.attempts) == ("done", 1)
    review = Review.objects.get()
    assert review.evaluation["accept"]["count"] == 36
    assert len(review.map["id"]) == 40


def test_a_dead_workers_job_is_retried_and_then_given_up(course):
    job = services.job_enqueue(course, Job.Kind.TRAIN_TRACING)
    silence(job, state="running", attempts=1)
    assert job.state == "queued"
    silence(job, state="running", attempts=services.MAX_ATTEMPTS)
    assert (job.state, "out of memory" in job.message) == ("failed", True)


def test_the_sweep_refreshes_a_changed_course(course):
    mark_stale(course)
    sweep()
    assert services.job_run_next(Job.Queue.SHORT)
    course.refresh_from_db()
    assert not course.is_stale


def test_training_puts_a_better_model_in_service_and_rolling_back_restores_the_figures(
    shell, course
):
    before = shell.export("mastery")
    assert shell("train", "tracing").startswith("Version 1 is in service")
    assert shell.export("mastery") != before
    version_use(course, "tracing", None)
    assert shell.export("mastery") == before


def test_a_worse_model_is_not_put_in_service(shell, course, monkeypatch):
    def spoiled(self, *arguments, **options):
        for network in self.networks:
            network.accept[-1].bias.data += 6
        return self

    monkeypatch.setattr(Tracer, "adapted", spoiled)
    assert "was no better, and is not used" in shell("train", "tracing")
    assert not course.model_versions.exists()


def test_the_check_never_uses_work_that_the_model_in_service_learned_from(shell, course):
    from upsolve.mastery.loading import load

    shell("train", "tracing")
    trained_until, arrays = version_in_service(course, "tracing").trained_until, load(course).course
    assert Holdout(arrays).earlier_ends == trained_until < arrays.submissions.time.max()


@pytest.mark.parametrize("harm", ["cut short", "deleted"])
def test_a_damaged_model_file_gives_way_to_the_last_good_one(shell, course, harm):
    before = shell.export("mastery")
    shell("train", "tracing")
    version = version_in_service(course, "tracing")
    with default_storage.open(version.file.name, "r+b") as file:
        file.truncate(100) if harm == "cut short" else default_storage.delete(version.file.name)
    mark_stale(course)
    assert shell.export("mastery") == before
    version.refresh_from_db()
    assert not version.in_service
    assert "would not load" in version.fault
