"""Real files, as their producers wrote them."""

import shutil
from collections import Counter

import pytest
from django.core.management import CommandError

from tests.shared import FORMATS, needs_formats
from upsolve.problems.models import Contest, Problem
from upsolve.students.models import Student
from upsolve.submissions.models import Submission

pytestmark = needs_formats


@pytest.fixture
def load(shell):
    return lambda *names: shell.import_paths([FORMATS / name for name in names])


@pytest.mark.parametrize(
    ("name", "reading"),
    [
        ("codeforces/user.status.json", (1, 136, 300, 128)),
        ("codeforces/user.status.teams-and-gym.json", (1, 825, 1924, 779)),
        ("codeforces/problemset.problems.json", (0, 11363, 0, 0)),
        ("codeforces/contest.list.json", (0, 0, 0, 0)),
        ("clics/euc2025.ndjson", (53, 11, 856, 290)),
        ("progsnap2/MainTable.csv", (88, 38, 2801, 763)),
        ("atcoder/user-submissions.json", (1, 3, 3, 2)),
        ("canvas/gradebook.csv", (4, 0, 0, 0)),
        ("gradescope/grades.csv", (4, 0, 0, 0)),
        ("moodle/quiz-grades-report.csv", (282, 9, 2483 + 1046, 2483)),
        ("problem-package", (0, 3, 0, 0)),
        ("polygon/little-h-reboot", (0, 1, 0, 0)),
    ],
)
def test_each_file_gives_its_reading_and_adds_nothing_the_second_time(load, name, reading):
    first, second = load(name), load(name)
    assert tuple(first[n] for n in ("students", "problems", "submissions", "accepted")) == reading
    assert first["added"] > 0
    assert (second["added"], second["updated"]) == (0, 0)


def test_team_mates_are_not_students(load):
    load("codeforces/user.status.teams-and-gym.json")
    assert Student.objects.get().key == "s2502"
    assert Submission.objects.filter(is_team=True).count() == 143
    assert Submission.objects.filter(problem__url__contains="/gym/").count() == 640


def test_parallel_rounds_give_twins_and_offers_but_a_shared_name_does_not(load):
    names = "problemset.problems", "contest.list", "user.status", "user.status.teams-and-gym"
    load(*(f"codeforces/{name}.json" for name in names[:2]))
    assert Problem.objects.filter(rating=None).count() == 283
    assert Problem.objects.filter(is_special=True).count() == 559
    assert Contest.objects.exclude(starts_at=None).count() == 2140
    listed = set(Problem.objects.values_list("key", flat=True))
    load(*(f"codeforces/{name}.json" for name in names[2:]))
    course, titles = (
        Student.objects.first().course,
        dict(Problem.objects.values_list("key", "title")),
    )
    twins = dict(course.twin_ids.values_list("alias", "key"))
    assert len(twins) > 10
    assert all(titles[alias] == titles[key] and key in listed for alias, key in twins.items())
    assert not {"231A", "401C"} & twins.keys()
    assert course.offers.exists()


def test_a_feeds_last_judgement_decides(load):
    load("clics/euc2025.ndjson")
    solves = Submission.objects.filter(outcome=0).values_list("problem__key", "student").distinct()
    solvers = Counter(key[-1] for key, _ in solves)
    assert [solvers[letter] for letter in "ABCDEFGHIJK"] == [46, 44, 52, 1, 5, 53, 2, 25, 1, 53, 8]


def test_unmarked_events_are_pending_and_not_failures(load):
    load("progsnap2/MainTable.csv")
    assert Submission.objects.filter(outcome=3).count() == 27


def test_two_rosters_agree_on_who_is_who(load):
    load("canvas/gradebook.csv")
    assert Student.objects.first().course.sections.count() == 1
    assert load("gradescope/grades.csv")["students"] == 5


def test_packages_are_ready_for_an_estimate_as_folder_or_zip(shell, load, tmp_path):
    packed = shutil.make_archive(tmp_path / "set", "zip", FORMATS / "problem-package")
    shell.import_paths([packed])
    assert load("problem-package", "polygon/little-h-reboot")["added"] == 1
    problems = {problem.title: problem for problem in Problem.objects.all()}
    assert problems.keys() >= {"A Different Problem", "Guess the Number", "Hello World!"}
    assert len(problems["A Different Problem"].samples) == 1
    polygon = Problem.objects.get(time_limit_ms=5000, memory_limit_mb=256)
    assert polygon.title.isascii()
    assert all(len(p.statement) > 30 and p.is_hidden for p in problems.values())
    assert {row["source"] for row in shell.export("problems")} == {"estimate"}


def test_a_reply_that_is_cut_short_is_refused(shell):
    whole = (FORMATS / "codeforces/user.status.json").read_bytes()
    with pytest.raises(CommandError, match="whole JSON"):
        shell.load(whole[: len(whole) // 2])
