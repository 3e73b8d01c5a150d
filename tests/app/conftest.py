import csv
import io
import json

import pytest
from django.core.management import call_command
from rest_framework.test import APIClient

from upsolve.accounts.services import user_for
from upsolve.courses.models import Course
from upsolve.courses.services import staff_add
from upsolve.jobs import services as jobs
from upsolve.jobs.models import Job
from upsolve.jobs.schedule import sweep
from upsolve.students.services import student_link


@pytest.fixture(autouse=True)
def database(db, monkeypatch):
    # A heartbeat has its own connection, which would wait for the test's transaction.
    monkeypatch.setattr(jobs, "HEARTBEAT_SECONDS", 3600)


def run_jobs():
    """Everything that the short queue's worker would do."""
    while sweep() or jobs.job_run_next(Job.Queue.SHORT):
        pass


class Shell:
    """Runs `upsolve` commands in this process, on the course `c` unless told otherwise."""

    def __init__(self, folder):
        self.folder = folder
        self.remarks = ""

    def __call__(self, *arguments, course="c"):
        out, err = io.StringIO(), io.StringIO()
        owner = ["--course", course] if course else []
        call_command(*map(str, arguments), *owner, stdout=out, stderr=err)
        self.remarks = err.getvalue()
        return out.getvalue()

    def file(self, content, name="file.csv"):
        path = self.folder / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def load(self, *contents, options=(), course="c"):
        paths = [self.file(content, f"file{n}.csv") for n, content in enumerate(contents)]
        return self.import_paths(paths, options, course)

    def import_paths(self, paths, options=(), course="c"):
        return json.loads(self("import", *paths, "--json", *options, course=course))

    def rows(self, *arguments, course="c"):
        return list(csv.DictReader(io.StringIO(self(*arguments, course=course))))

    def export(self, what, course="c"):
        return self.rows("export", what, course=course)


@pytest.fixture
def shell(tmp_path):
    return Shell(tmp_path)


@pytest.fixture
def course(shell):
    """Twelve students, s0 the weakest, who each tried the first twenty of forty problems."""
    skills = ["loops", "graphs", "loops;graphs", "strings"]
    problems = ["problem,title,rating,skills"]
    problems += [f"p{n},Problem {n},{800 + 40 * (n * 2 % 39)},{skills[n % 4]}" for n in range(40)]
    work = ["student,problem,submitted_at,verdict"]
    for n in range(20):
        for s in range(12):
            verdicts = ["WRONG_ANSWER"] * ((n + s) % 2) + ["OK" if n < 4 + 1.5 * s else "WA"]
            work += [
                f"s{s},p{n},2026-03-{n + 1:02}T10:{s:02}:{t:02}Z,{verdict}"
                for t, verdict in enumerate(verdicts)
            ]
    shell.load("\n".join(problems), "\n".join(work))
    shell.export("mastery")
    return Course.objects.get(slug="c")


class Visitor(APIClient):
    """Signed in, for pages and API alike. A relative path is within the course `c`."""

    default_format = "json"

    def __init__(self, user):
        super().__init__()
        self.user = user
        self.force_login(user, "django.contrib.auth.backends.ModelBackend")

    def api(self, method, path, data=None, status=(200, 201, 202, 204), **options):
        path = path if path.startswith("/") else f"/api/v1/courses/c/{path}"
        reply = getattr(self, method.lower())(path, data, **options)
        assert reply.status_code in (status if isinstance(status, tuple) else [status]), (
            reply.content
        )
        return reply.json() if reply.content else None

    def rows(self, path):
        return self.api("GET", path)["results"]

    def page(self, path):
        reply = self.get(f"/courses/c/{path}", follow=True)
        assert reply.status_code == 200
        return reply.content.decode()


@pytest.fixture
def instructor(course):
    staff_add(course, user := user_for("instructor@example.org"))
    return Visitor(user)


@pytest.fixture
def student(course):
    student_link(course, "s5", user := user_for("student@example.org"))
    return Visitor(user)
