import csv
import io
import json

import pytest
from django.core.management import call_command

from upsolve.courses.models import Course


@pytest.fixture(autouse=True)
def database(db):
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
