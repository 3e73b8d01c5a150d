"""A throwaway installation, driven from outside as users drive it."""

import os
import re
import secrets
import subprocess
import sys
import time
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from urllib.parse import urlsplit

import httpx
import psycopg

_SESSIONS = """
from django.test import Client
from upsolve.accounts.models import User
from upsolve.students.models import Student
def sign_in(user, *about):
    (client := Client()).force_login(user, "django.contrib.auth.backends.ModelBackend")
    print(client.cookies["sessionid"].value, *about)
sign_in(User.objects.create_superuser("admin@example.org"))
students = Student.objects.order_by("id")
for student in students[:: max(1, students.count() // 200)][:200]:
    student.user = User.objects.create_user(f"{student.pk}@example.org")
    student.save()
    sign_in(student.user, student.pk, student.key)
"""


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s, {self.megabytes:,.0f} MB"


class Site:
    def __init__(self, stack: ExitStack, postgres: str | None) -> None:
        self.stack, self.database_url = stack, ""
        self.home = Path(stack.enter_context(TemporaryDirectory()))
        if postgres:
            name = f"upsolve_speed_{secrets.token_hex(4)}"
            server = stack.enter_context(psycopg.connect(postgres, autocommit=True))
            server.execute(f"CREATE DATABASE {name}".encode())
            stack.callback(server.execute, f"DROP DATABASE {name} WITH (FORCE)".encode())
            self.database_url = urlsplit(postgres)._replace(path=f"/{name}").geturl()
        own = {"UPSOLVE_HOME": str(self.home), "DATABASE_URL": self.database_url}
        self.environment = os.environ | own | {"CELERY_BROKER_URL": ""}
        self.run("migrate")

    def _start(self, *arguments: Any, **options: Any) -> subprocess.Popen:
        command = [sys.executable, "-m", "upsolve", *map(str, arguments)]
        return subprocess.Popen(command, env=self.environment, text=True, **options)

    def run(self, *arguments: Any) -> Cost:
        began = time.perf_counter()
        with (self.home / "output").open("w") as output:
            process = self._start(*arguments, stdout=output)
            _, process.returncode, usage = os.wait4(process.pid, 0)
        if process.returncode:
            raise SystemExit(f"upsolve {arguments[0]} failed")
        return Cost(time.perf_counter() - began, usage.ru_maxrss / 1024)

    def output(self, *arguments: Any) -> str:
        self.run(*arguments)
        return (self.home / "output").read_text().strip()

    def serve(self) -> None:
        """`students` holds a session, a row number and an id for up to 200 of them."""
        first, *others = self.output("shell", "-v0", "-c", _SESSIONS).splitlines()
        self.session, self.students = first, [line.split() for line in others]
        token = self.output("token", "admin@example.org", "--course", "c")
        self.server = self.stack.enter_context(
            self._start("serve", "--port", 0, stdout=subprocess.PIPE)
        )
        self.stack.callback(self.server.kill)
        assert self.server.stdout
        self.url = re.findall(r"http://[^/]+", self.server.stdout.readline())[0]
        self.pages = self.client("/courses/c/", Cookie=f"sessionid={first}")
        self.api = self.client("/api/v1/courses/c/", Authorization=f"Bearer {token}")

    def client(self, path: str, **headers: str) -> httpx.Client:
        hooks = {"response": [httpx.Response.raise_for_status]}
        options: dict[str, Any] = {
            "timeout": 600,
            "trust_env": False,
            "verify": False,
            "event_hooks": hooks,
        }
        return self.stack.enter_context(
            httpx.Client(base_url=self.url + path, headers=headers, **options)
        )

    def wait_for_jobs(self) -> None:
        time.sleep(1)
        while any(
            self.api.get("jobs/", params={"state": s}).json()["count"]
            for s in ("queued", "running")
        ):
            time.sleep(0.5)
