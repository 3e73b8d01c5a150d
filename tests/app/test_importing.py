import gzip
from datetime import UTC, datetime

import pytest
from django.core.management import CommandError

from upsolve.courses.models import Course
from upsolve.imports import services, sheets
from upsolve.imports.storing import everything
from upsolve.problems.models import Problem
from upsolve.submissions.models import Submission

HEAD = "student,problem,submitted_at,verdict\n"
WORK = HEAD + "007,1E3,2026-03-14T09:30:00Z,WRONG_ANSWER\nZoë,1E3,2026-03-04T15:45:00Z,OK\n"


def counts(report):
    return report["added"], report["updated"], report["skipped"]


def test_a_second_import_adds_nothing_yet_two_attempts_in_one_second_both_count(shell):
    twice = WORK + "007,1E3,2026-03-14T09:30:00Z,WRONG_ANSWER\n"
    first, second = shell.load(twice), shell.load(twice)
    assert (counts(first), counts(second)) == ((3, 0, 0), (0, 0, 3))
    totals = {name: second[name] for name in ("students", "problems", "submissions", "accepted")}
    assert totals == {"students": 2, "problems": 1, "submissions": 3, "accepted": 1}


def test_a_longer_log_without_times_adds_only_its_new_rows(shell):
    shell.load("student,problem,verdict\na,p,WA\na,p,WA\n")
    assert counts(shell.load("student,problem,verdict\na,p,WA\na,p,WA\na,p,OK\n")) == (1, 0, 2)


def test_a_rejudged_verdict_updates_but_an_older_file_does_not_undo_it(shell):
    def load(verdict):
        return counts(shell.load(f"id,student,problem,verdict\n5,a,p,{verdict}\n"))

    assert [load("TESTING"), load("OK"), load("TESTING")] == [(1, 0, 0), (0, 1, 0), (0, 0, 1)]
    assert Submission.objects.get().verdict == "OK"


def test_submissions_may_come_before_their_problems(shell):
    shell.load(WORK)
    report = shell.load('{"problem": "1E3", "title": "Sums", "skills": ["math", "*special"]}')
    assert counts(report) == (0, 1, 0)
    problem = Problem.objects.get()
    assert (problem.title, problem.is_special, problem.submissions.count()) == ("Sums", True, 2)
    assert [skill.name for skill in problem.skills.all()] == ["math"]


@pytest.mark.parametrize(
    "saved",
    [
        gzip.compress(WORK.encode()),
        WORK.encode("utf-16"),
        WORK.encode("cp1252"),
        WORK + "Total,,,2\n",
        WORK.encode("utf-8-sig").replace(b"\n", b"\r\n"),
        WORK.replace(",", ";"),
        WORK.replace(",", "\t"),
        "Term report\n\n" + WORK.replace(HEAD, "Student ID,Problem,Submitted At,VERDICT\n,,,\n"),
        HEAD + "007,1E3,14/03/2026 09:30,WRONG_ANSWER\nZoë,1E3,04/03/2026 15:45,OK\n",
        HEAD + "007,1E3,3/14/2026 9:30 AM,WRONG_ANSWER\nZoë,1E3,3/4/2026 3:45 PM,OK\n",
        HEAD + "007,1E3,1773480600,WRONG_ANSWER\nZoë,1E3,2026-03-04 16:45:00 +01:00,OK\n",
    ],
)
def test_a_file_as_people_save_it_reads_like_the_clean_one(shell, saved):
    shell.load(WORK, course="clean")
    shell.load(saved)
    assert shell.export("submissions") == shell.export("submissions", course="clean")
    assert [row["student"] for row in shell.export("submissions")] == ["007", "Zoë"]


def test_times_without_a_zone_are_in_the_courses_and_the_report_says_so(shell):
    report = shell.load(HEAD + "a,p,2026-07-01 12:00,OK\n", options=["--time-zone", "Europe/Paris"])
    assert Submission.objects.get().submitted_at == datetime(2026, 7, 1, 10, tzinfo=UTC)
    assert "Europe/Paris" in report["notes"][0]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (WORK + "b,p,yesterday,OK\n", "row 4: submitted_at “yesterday” is not a time"),
        (WORK + ",p,,OK\n", "row 4: student is missing"),
        (WORK + "b,p\n", "row 4: it has 2 cells where the header has 4"),
        (HEAD + "a,p,03/04/2026,OK\n", "could be day first or month first"),
        ("problem,rating\np,hard\n", "row 2: rating “hard” is not a number"),
        ("problem,url\np,javascript:alert(1)\n", "is not a web address"),
        ('{"problem": "p"}\n{"problem": \n', "row 2: it is not one whole JSON object"),
        ("student,codeforces\na,Same\nb,same\n", "row 3: the codeforces handle “same”"),
        (gzip.compress(WORK.encode())[:-9], "cannot be read"),
        (b"\x89PNG\r\n\x1a\n\0\0\0", "is not text"),
    ],
)
def test_a_bad_file_changes_nothing_and_says_why(shell, content, message):
    with pytest.raises(CommandError, match=message):
        shell.load(HEAD + "fine,p,,OK\n", content)
    assert not Course.objects.exists()
    assert not Submission.with_unpublished.exists()


def test_an_unknown_verdict_is_reported_and_is_no_evidence(shell):
    report = shell.load(HEAD + "a,p,,EXPLODED\n")
    assert "EXPLODED (1)" in report["notes"][0]
    assert [(row["evidence"], row["mastery"]) for row in shell.export("mastery")] == [("0", "")]


def test_what_a_killed_import_left_is_unseen_and_then_cleared(shell, monkeypatch):
    shell.load(HEAD + "a,p,,OK\n")
    with monkeypatch.context() as killed, pytest.raises(ZeroDivisionError):
        killed.setattr(services, "_discard_unpublished", lambda course: None)
        killed.setattr(services, "_publish", lambda *arguments: 1 / 0)
        shell.load(WORK)
    assert (Submission.objects.count(), Submission.with_unpublished.count()) == (1, 3)
    assert counts(shell.load(WORK)) == (2, 0, 0)
    assert Submission.with_unpublished.count() == 3


def test_a_courses_problem_takes_what_it_lacks_from_the_catalogue(shell):
    catalogue = "problem,title,rating,skills\n1E3,Sums,1200,math\n"
    shell.load(catalogue, options=["--catalogue", "--judge", "codeforces"], course=None)
    shell.load(WORK, "problem,title\n1E3,Mine\n", options=["--judge", "codeforces"])
    (row,) = shell.export("problems")
    assert (row["title"], row["rating"], row["skills"]) == ("Mine", "1200", "math")
    assert Problem.objects.get(course=None).title == "Sums"


def test_exports_keep_formulas_as_text_and_import_back_unchanged(shell):
    shell.load(HEAD + "=1+1,@p,2026-03-14T09:30:00Z,OK\n")
    assert shell.export("submissions")[0]["student"] == "'=1+1"
    assert counts(shell.load(shell("export", "submissions"))) == (0, 0, 1)


def test_a_file_stored_in_parts_gives_the_same_rows(shell, monkeypatch):
    work = HEAD + "".join(f"s{n % 7},p{n % 2},2026-03-14T09:30:00Z,WA\n" for n in range(40))
    shell.load(work, course="whole")
    monkeypatch.setattr(everything, "PART_ROWS", 9)
    monkeypatch.setattr(sheets, "_BATCH", 8)
    assert (counts(shell.load(work)), counts(shell.load(work))) == ((40, 0, 0), (0, 0, 40))
    parts, whole = (
        sorted(shell("export", "submissions", course=c).split()) for c in ("c", "whole")
    )
    assert parts == whole
    with pytest.raises(CommandError, match="row 42: student is missing"):
        shell.load(work + ",p,,OK\n")


@pytest.mark.parametrize(
    ("name", "encoding"),
    [("Nuë Mîmî-Niçtôbö", "utf-8"), ("Иван Петров", "cp1251"), ("Paweł Dąbrowski", "cp1250")],
)
def test_names_survive_their_encoding(shell, name, encoding):
    shell.load(f"student,name\n1,{name}\n".encode(encoding))
    assert shell.export("students")[0]["name"] == name
