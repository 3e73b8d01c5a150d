"""PostgreSQL, Redis, Celery workers and beat, started as the containers start them, and broken."""

import subprocess
import sys
from contextlib import ExitStack

import pytest
from celery import Celery

from tests.processes.conftest import (
    Installation,
    eventually,
    exports,
    job_ended,
    job_started,
    job_when,
    kill,
)
from tests.processes.servers import Postgres, Redis, needs_servers

pytestmark = needs_servers


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with ExitStack() as stack:
        postgres, redis = stack.enter_context(Postgres()), stack.enter_context(Redis())
        site = Installation(tmp_path_factory.mktemp("department"), stack, postgres.url)
        site.environment |= {"CELERY_BROKER_URL": redis.url, "UPSOLVE_JOB_SILENCE_SECONDS": "8"}
        site.postgres, site.redis = postgres, redis
        site.serve("web")
        site.run("demo")
        site.workers = {role: site.start(role) for role in ("short", "cpu", "beat")}
        site.api = site.script()
        yield site


@pytest.fixture
def api(site):
    eventually(
        lambda: (
            not any(site.api.get(f"jobs/?state={s}").json()["count"] for s in ("queued", "running"))
        ),
        240,
    )
    return site.api


def push(api, number):
    sent = {"student": "s01", "problem": "pushed", "submitted_at": f"2026-01-01T10:00:{number:02}Z"}
    return api.post(
        "submissions/", json=[sent | {"id": number, "verdict": "OK"}]
    ).raise_for_status()


def versions(api):
    return [
        (v["number"], v["in_service"], v["fault"]) for v in api.get("models/").json()["results"]
    ]


def is_training(job):
    return job["stage"].startswith("Training")


def test_a_full_disk_fails_the_training_and_keeps_the_model_in_service(site, api):
    before = exports(api)
    # The kernel refuses to write past this size, as it does on a full disk.
    command = [
        "prlimit",
        "--fsize=100000",
        sys.executable,
        "-m",
        "upsolve",
        "train",
        "tracing",
        "--course",
        "demo",
    ]
    done = subprocess.run(command, env=site.environment, capture_output=True, text=True)
    assert done.returncode == 1
    assert "The new model could not be stored: File too large" in done.stderr
    assert not list(site.home.glob("files/models/*/*"))
    assert (versions(api), exports(api)) == ([], before)


def test_training_survives_a_killed_worker_and_short_jobs_do_not_wait_for_it(site, api):
    job = job_when(api, job_started(api, "train-tracing"), is_training)  # with no GPU worker
    kill(site.workers["cpu"])
    assert job_ended(api, job_started(api, "refresh"))["state"] == "done"
    assert versions(api) == []
    site.workers["cpu"] = site.start("cpu")
    job = job_ended(api, job)
    assert (job["state"], job["attempts"]) == ("done", 2)
    assert versions(api) == [(1, True, "")]


def test_a_corrupt_model_file_gives_way_and_says_so(site, api):
    exports(api)
    (file,) = site.home.glob("files/models/*/*")
    file.write_bytes(file.read_bytes()[:-9])
    push(api, 1)
    assert api.get("students/s01/recommendations/").json()["ladder"]
    assert versions(api) == [
        (1, False, "The file would not load: its contents have changed since it was saved.")
    ]


def test_a_job_delivered_twice_runs_once(site, api):
    job = job_started(api, "refresh")
    with Celery(broker=site.redis.url, set_as_current=False, fixups=[]) as publisher:
        for _ in range(2):
            publisher.send_task("upsolve.run_job", [job["id"]], queue="short")
    job_ended(api, job_started(api, "refresh"))  # behind the doubles
    assert job_ended(api, job)["attempts"] == 1


def test_a_job_published_while_redis_is_down_runs_once_it_is_back(site, api):
    site.redis.stop()
    try:
        job = job_started(api, "refresh")
        assert "the broker is not answering" in api.get(f"jobs/{job['id']}/").json()["stage"]
        assert api.get(f"{site.url}/readyz").json() == {
            "database": True,
            "storage": True,
            "broker": False,
        }
    finally:
        site.redis.start()
    job = job_ended(api, job)
    assert (job["state"], job["attempts"]) == ("done", 1)


def test_a_database_restart_during_training_loses_and_doubles_nothing(site, api):
    push(api, 2)
    submissions = exports(api)[2]
    job = job_when(api, job_started(api, "train-tracing"), is_training)
    site.postgres.stop()
    try:
        assert api.get(f"{site.url}/healthz").status_code == 503
    finally:
        site.postgres.start()
    assert job_ended(api, job)["state"] == "done"
    assert push(api, 2).json()["added"] == 0
    assert exports(api)[2] == submissions
    assert [version[:2] for version in versions(api)] == [(2, True), (1, False)]


def test_a_cancelled_training_stores_nothing(api):
    before = versions(api)
    job = job_when(api, job_started(api, "train-tracing"), is_training)
    api.post(f"jobs/{job['id']}/cancel/").raise_for_status()
    job_ended(api, job_started(api, "review"))  # on the same worker, so after it
    assert (job_ended(api, job)["state"], versions(api)) == ("cancelled", before)


def test_a_backup_moves_an_installation_between_databases(site, api, tmp_path):
    before, backup = exports(api), tmp_path / "backup.zip"
    site.run("backup", backup)
    assert "holds data" in site.run("restore", backup, check=False).stderr
    on_sqlite = Installation(tmp_path / "sqlite", site.stack)
    (tmp_path / "cut.zip").write_bytes(backup.read_bytes()[:-99])
    assert "is not a whole" in on_sqlite.run("restore", tmp_path / "cut.zip", check=False).stderr
    on_sqlite.run("restore", backup)
    on_sqlite.run("backup", backup)
    with Postgres() as postgres:
        on_postgres = Installation(tmp_path / "postgres", site.stack, postgres.url)
        on_postgres.run("restore", backup)
        for restored in (on_sqlite, on_postgres):
            restored.serve()
            script = restored.script()
            assert exports(script) == before
            script.post("models/use/", json={"model": "tracing", "number": 2}).raise_for_status()
            assert exports(script)[3] == before[3]  # worked out again, from the restored model
            assert push(script, 3).json()["added"] == 1
            kill(restored.server)


def test_the_settings_are_clean_behind_tls(site):
    behind_tls = Installation(site.home, site.stack)
    behind_tls.environment["UPSOLVE_HTTPS"] = "1"
    assert "no issues" in behind_tls.run("check", "--deploy", "--fail-level", "WARNING").stdout
