"""Whole installations, each in its own home and database, run as real processes."""

import os
import re
import secrets
import signal
import subprocess
import sys
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from urllib.parse import urlsplit

import httpx
import psycopg
import pytest

START = Path(__file__).parents[2] / "docker/start"


def eventually(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.1)
    return found


class Installation:
    def __init__(self, home, stack, database_url=""):
        self.home, self.stack = home, stack
        self.environment = os.environ | {
            "UPSOLVE_HOME": str(home),
            "UPSOLVE_API_WAIT_SECONDS": "90",
            "DATABASE_URL": database_url,
            "DJANGO_SETTINGS_MODULE": "upsolve.config.settings",
            "OMP_NUM_THREADS": "1",
            "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}",
        }

    def run(self, *arguments, check=True):
        command = [sys.executable, "-m", "upsolve", *map(str, arguments)]
        done = subprocess.run(command, env=self.environment, capture_output=True, text=True)
        assert not (check and done.returncode), done.stderr
        return done

    def start(self, *arguments):
        """By the entry point that the containers use."""
        process = subprocess.Popen(
            [START, *map(str, arguments)],
            env=self.environment,
            stdout=subprocess.PIPE,
            text=True,
            start_new_session=True,
        )
        self.stack.callback(kill, process)
        return process

    def serve(self, command="serve"):
        self.server = self.start(command, "--port", 0)
        self.url = re.search(r"http://\S+?(?=/ )", self.server.stdout.readline())[0]
        return self.url

    def script(self):
        """A client of the demo course's API, as one of its instructors."""
        token = self.run("token", "coach@example.org", "--course", "demo").stdout.strip()
        options = {
            "base_url": f"{self.url}/api/v1/courses/demo/",
            "timeout": 120,
            "trust_env": False,
        }
        client = httpx.Client(headers={"Authorization": f"Bearer {token}"}, **options)
        return self.stack.enter_context(client)


def exports(script):
    tables = ("students", "problems", "submissions", "mastery", "recommendations")
    return [script.get(f"exports/{what}.csv").raise_for_status().text for what in tables]


def job_started(script, kind):
    return script.post("jobs/", json={"kind": kind}).raise_for_status().json()


def job_when(script, job, condition):
    def check():
        reply = script.get(f"jobs/{job['id']}/")
        return reply.is_success and condition(reply.json()) and reply.json()

    return eventually(check, 240)


def job_ended(script, job):
    return job_when(script, job, lambda job: job["state"] not in ("queued", "running"))


def kill(process):
    """With all its children, and no chance to tidy up."""
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()
    process.stdout.close()


def new_installation(home, stack):
    """On PostgreSQL if the tests are, in a database made for it."""
    if not (server := os.environ.get("TEST_DATABASE_URL")):
        return Installation(home, stack)
    name = f"upsolve_test_{secrets.token_hex(4)}"
    connection = stack.enter_context(psycopg.connect(server, autocommit=True))
    connection.execute(f"CREATE DATABASE {name}")
    stack.callback(connection.execute, f"DROP DATABASE {name} WITH (FORCE)")
    installation = Installation(home, stack, urlsplit(server)._replace(path=f"/{name}").geturl())
    installation.run("migrate")
    return installation


@pytest.fixture
def installation(tmp_path):
    with ExitStack() as stack:
        yield new_installation(tmp_path / "home", stack)
