import io
import zipfile
from datetime import datetime

import openpyxl
import pytest
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError

from tests.app.conftest import run_jobs
from upsolve.imports import files
from upsolve.problems.models import Problem

ODD = "Pupil,Exercise,When,Outcome\ns1,p30,03/04/2026 10:00,Great\ns1,p31,03/04/2026 11:00,Oops\n"


def send(instructor, content, preview=False):
    data = {"files": SimpleUploadedFile("sent.csv", content.encode()), "preview": preview}
    return settled(instructor, instructor.api("POST", "uploads/", data, format="multipart"))


def settled(instructor, upload):
    run_jobs()
    return instructor.api("GET", f"uploads/{upload['id']}/")


def everything(shell):
    return [shell.export(what) for what in ("students", "problems", "submissions", "mastery")]


def test_a_preview_stores_nothing_and_the_import_then_deletes_the_file(shell, course, instructor):
    before = everything(shell)
    upload = send(instructor, "student,problem,verdict\nnew,fresh,OK\n", preview=True)
    assert upload["preview"]["names"] == {"New students": ["new"], "New problems": ["fresh"]}
    assert everything(shell) == before
    stored = course.uploads.get().files[0][1]
    assert default_storage.exists(stored)
    assert settled(instructor, instructor.api("POST", f"uploads/{upload['id']}/run/", {}))["result"]
    assert course.students.get(key="new").submissions.count() == 1
    assert not default_storage.exists(stored)


def test_a_corrected_mapping_is_remembered(course, instructor):
    upload = send(instructor, ODD)
    assert "no column for student" in upload["job"]["message"]
    mapping = {
        "layout": upload["layouts"][0]["layout"],
        "columns": {"student": "Pupil", "submitted_at": "When"},
        "verdicts": {"Great": "OK", "Oops": "WRONG_ANSWER"},
        "day_first": True,
    }
    settled(
        instructor, instructor.api("POST", f"uploads/{upload['id']}/run/", {"mappings": [mapping]})
    )
    assert send(instructor, ODD.replace("s1", "s2"))["result"]
    stored = course.submissions.filter(submitted_at__month=4).order_by("id")
    assert [(s.student.key, s.outcome) for s in stored] == [
        ("s1", 0),
        ("s1", 2),
        ("s2", 0),
        ("s2", 2),
    ]


def test_undoing_takes_back_what_was_added_changed_and_dropped(shell, instructor):
    before = everything(shell)
    shell.load(
        "student,name,section,codeforces\ns1,Renamed,A,one\nnew,New,B,two\n",
        "problem,rating,skills\np0,3000,other\nfresh,900,loops\n",
        "student,problem,submitted_at,verdict\ns0,p0,2026-03-01T10:00:00Z,WA\nnew,fresh,,OK\n",
        options=["--drop-absent"],
    )
    assert all(now != then for now, then in zip(everything(shell), before, strict=True))
    latest, earlier = instructor.rows("imports/")
    instructor.api("POST", f"imports/{earlier['id']}/undo/", status=400)
    instructor.api("POST", f"imports/{latest['id']}/undo/")
    assert everything(shell) == before


def test_a_workbook_reads_like_the_same_table_as_text(shell):
    book = openpyxl.Workbook()
    for row in (["Spring term"], [], ["Student", "Problem", "Time", "Score", "Out of"]):
        book.active.append(row)
    book.active.append(["007", 12, datetime(2026, 3, 4, 9, 30), 2.5, 5])
    book.save(saved := io.BytesIO())
    shell.load(saved.getvalue())
    shell.load("student;problem;time;score;out of\n007;12;04.03.2026 09:30;2,5;5\n", course="text")
    assert shell.export("submissions") == shell.export("submissions", course="text")
    assert [(r["student"], r["problem"], r["verdict"]) for r in shell.export("submissions")] == [
        ("007", "12", "PARTIAL")
    ]


def package(**members):
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("sums/problem.yaml", "name: 2048\nlimits: {memory: 64}")
        for name, text in members.items():
            archive.writestr(f"sums/{name}", text)
    return packed.getvalue()


def test_a_package_gives_its_statement_and_one_accepted_solution(shell):
    members = {
        "problem_statement/problem.en.tex": r"Add $a_i$. \section*{Input} Two \emph{numbers}.",
        "submissions/accepted/a.py": "print(2)",
        "submissions/wrong_answer/b.cpp": "int main() {}",
    }
    shell.load(package(**members))
    problem = Problem.objects.get()
    assert (problem.title, problem.solution, problem.memory_limit_mb) == ("2048", "print(2)", 64)
    assert problem.statement == "Add $a_i$.\n\n## Input\n\nTwo numbers."


def test_what_unpacks_past_the_limit_is_refused(shell, monkeypatch):
    monkeypatch.setattr(files, "MAX_BYTES", 2**20)
    with pytest.raises(CommandError, match="more than 1 MB"):
        shell.load(package(**{"statement/problem.md": "x" * 2**21}))


def test_a_push_is_idempotent_and_reaches_the_ladder(instructor):
    first = instructor.api("GET", "students/s5/recommendations/")["ladder"][0]["problem"]
    sent = {"id": "1", "student": "s5", "problem": first, "submitted_at": "2026-04-01T10:00:00Z"}
    results = {"verdict": "TESTING"}, {"score": 1}, {"score": 1}
    reports = [instructor.api("POST", "submissions/", [sent | result]) for result in results]
    assert [(r["added"], r["updated"]) for r in reports] == [(1, 0), (0, 1), (0, 0)]
    plan = instructor.api("GET", "students/s5/recommendations/")
    assert first not in [entry["problem"] for entry in plan["ladder"] + plan["upsolve"]]
    assert (
        "verdict or a score" in instructor.api("POST", "submissions/", [sent], status=400)["detail"]
    )


def test_merged_students_keep_each_attempt_once_and_both_ids_work(shell, course, instructor):
    work = "student,problem,submitted_at,verdict\ntwin,p30,2026-04-01T10:00:00Z,OK\n"
    total = shell.load(work + "twin,p0,2026-03-01T10:00:00Z,OK\n")["submissions"]
    instructor.api("POST", "students/s0/merge/", {"other": "twin"})
    report = shell.load(work)
    assert (report["added"], report["students"], report["submissions"]) == (0, 12, total - 1)
