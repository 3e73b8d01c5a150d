import json
import logging
import re

import pytest
from django.apps import apps
from django.core.files.storage import default_storage
from django.db import connection
from django.test import Client

from tests.app.conftest import Visitor, run_jobs
from tests.app.test_uploads import send
from upsolve.accounts.services import user_for
from upsolve.common.logs import Formatter
from upsolve.mastery import api
from upsolve.students.services import student_link

ROSTER = "student,name,email,codeforces\nquokka1,Quokka Q,quokka@example.org,quokka_cf\n"
WORK = "student,problem,submitted_at,verdict\nquokka1,p1,2026-04-01T10:00:00Z,OK\n"


def tables_that_mention(word):
    with connection.cursor() as cursor:
        for model in apps.get_models():
            cursor.execute(f"SELECT * FROM {model._meta.db_table}")
            if word in repr(cursor.fetchall()).lower():
                yield model.__name__


def test_an_erased_student_leaves_no_trace_and_does_not_come_back(shell, course, instructor):
    shell.load(ROSTER, WORK)
    student_link(course, "quokka1", user_for("quokka@example.org"))
    instructor.api("POST", "notes/", {"student": "quokka1", "text": "Quokka was ill"})
    send(instructor, WORK + "quokka1,p2,soon,OK\n")
    send(instructor, ROSTER.replace("Quokka Q", "Quokka R"), preview=True)
    shell("train", "tracing")
    files = [name for upload in course.uploads.all() for _, name in upload.files]
    record = instructor.api("GET", "students/quokka1/record/")
    assert [len(record[part]) for part in ("submissions", "notes", "handles")] == [1, 1, 1]
    assert len(list(tables_that_mention("quokka"))) > 5

    instructor.api("DELETE", "students/quokka1/")
    assert list(tables_that_mention("quokka")) == []
    assert not any(map(default_storage.exists, files))
    assert not course.model_versions.exists()
    report = shell.load(ROSTER.replace("quokka1", "QUOKKA1"), WORK)
    run_jobs()
    assert (report["added"], report["students"]) == (0, 12)
    assert list(tables_that_mention("quokka")) == []
    assert {entry["action"] for entry in instructor.rows("audit/")} == {
        "import",
        "export",
        "erasure",
        "role",
    }


def test_a_copy_has_the_problems_and_none_of_the_students(shell, instructor):
    instructor.api("POST", "sets/", {"title": "Week 1"})
    slug = instructor.api("POST", "copy/", {"title": "Next term"})["slug"]
    old, new = (
        [(r["problem"], r["skills"]) for r in shell.export("problems", c)] for c in ("c", slug)
    )
    assert old == new
    assert shell.export("students", slug) == shell.export("submissions", slug) == []
    assert [row["title"] for row in instructor.rows(f"/api/v1/courses/{slug}/sets/")] == ["Week 1"]


def test_a_token_works_until_it_is_revoked_and_is_not_stored(instructor):
    made = instructor.api("POST", "/api/v1/tokens/", {})
    script = Client(headers={"Authorization": f"Bearer {made['token']}"})
    assert script.get("/api/v1/courses/c/").status_code == 200
    assert not list(tables_that_mention(made["token"].lower()))
    instructor.api("DELETE", f"/api/v1/tokens/{made['id']}/")
    assert script.get("/api/v1/courses/c/").status_code == 401


def test_sign_in_locks_after_ten_wrong_passwords(client, django_user_model):
    django_user_model.objects.create_user("a@example.org", "right")
    for _ in range(10):
        client.post("/sign-in/", {"username": "A@example.org", "password": "wrong"})
    assert (
        client.post("/sign-in/", {"username": "a@example.org", "password": "right"}).status_code
        == 429
    )


def test_a_form_needs_its_csrf_token_and_pages_load_only_their_own_scripts(instructor):
    browser = Client(enforce_csrf_checks=True)
    browser.cookies = instructor.cookies
    assert browser.post("/courses/c/settings/archive/").status_code == 403
    revoke = "/api/v1/courses/c/invitations/revoke/"
    assert browser.post(revoke, content_type="application/json").status_code == 403
    policy = browser.get("/courses/c/").headers["Content-Security-Policy"]
    assert "default-src 'self'" in policy and "unsafe" not in policy


def test_invitations_and_resets_go_by_mail_and_work_once(instructor, settings, mailoutbox):
    settings.MAILERS = {"default": {"BACKEND": "django.core.mail.backends.locmem.EmailBackend"}}
    instructor.api("POST", "invitations/", {"role": "assistant", "email": "ta@example.org"})
    link, account = (
        re.search(r"http\S+", mailoutbox[0].body)[0],
        {"email": "ta@example.org", "password": "long enough"},
    )
    assert Client().post(link, account).url == "/courses/c/"
    assert Visitor(user_for("other@example.org")).post(link).status_code == 404
    assert instructor.rows("staff/")[1]["role"] == "assistant"

    browser = Client()
    for _ in range(2):
        browser.post("/password/reset/", account)
    assert len(mailoutbox) == 2
    form = browser.get(re.search(r"http\S+", mailoutbox[1].body)[0]).url
    browser.post(form, dict.fromkeys(("new_password1", "new_password2"), "another phrase"))
    assert user_for("ta@example.org").check_password("another phrase")


def test_the_log_of_a_failure_names_no_student(instructor, monkeypatch, caplog):
    monkeypatch.setattr(api, "history_chart", lambda placement, student: {}[student.key])
    with caplog.at_level(logging.ERROR), pytest.raises(KeyError):
        instructor.api("GET", "students/s11/history/")
    line = Formatter().format(caplog.records[-1])
    assert json.loads(line)["error"] == "KeyError"
    assert "students/<path:key>/history/" in line and "s11" not in line


def test_deleting_a_course_deletes_its_uploads(course, instructor, django_user_model):
    send(instructor, ROSTER, preview=True)
    instructor.api("POST", "sets/", {"title": "Week 1"})
    stored, root = (
        course.uploads.get().files[0][1],
        django_user_model.objects.create_superuser("r@example.org"),
    )
    Visitor(root).post(f"/admin/courses/course/{course.pk}/delete/", {"post": "yes"}, "multipart")
    assert not default_storage.exists(stored)
    assert not list(tables_that_mention("problem 1"))
