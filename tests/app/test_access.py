"""Every page and route, as every kind of visitor. A new one must be added to the table."""

import re

import pytest
from django.apps import apps
from django.contrib import admin
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import transaction
from django.urls import URLResolver, get_resolver, reverse
from rest_framework.test import APIClient

from tests.app.conftest import Visitor, run_jobs
from upsolve.accounts.models import User
from upsolve.accounts.services import first_run_secret, token_issue, user_for
from upsolve.courses.invitations import invite_staff
from upsolve.courses.models import Course
from upsolve.courses.services import staff_add
from upsolve.imports.uploads import upload_add
from upsolve.sets.models import ProblemSet
from upsolve.sets.services import set_create
from upsolve.students.services import student_link

STAFF = {"assistant", "instructor"}
MEMBERS = STAFF | {"student", "other student"}
WHO = {
    "anyone": MEMBERS | {"outsider", "anonymous"},
    "users": MEMBERS | {"outsider"},
    "teachers": {"instructor", "outsider"},
    "members": MEMBERS,
    "students": {"student", "other student"},
    "own": STAFF | {"student"},
    "self": {"student"},
    "staff": STAFF,
    "instructor": {"instructor"},
}
# Methods, who may use them, and then the routes.
TABLE = """
GET anyone: health ready sign-in reset password_reset_confirm first-run join
POST anyone: sign-in reset password_reset_confirm first-run join
GET users: home account password api:browse api:schema api:courses-list api:tokens-list
POST users: sign-out account password api:tokens-list api:courses-list
GET,POST teachers: new-course
DELETE instructor: api:tokens-detail
GET members: overview problem freshness api:course api:mastery-list api:students-list
GET members: api:handles-list api:problems-detail api:skips-list
GET students: practice
POST students: skip unskip spoilers link-handle api:skips-list
POST members: api:handles-list
DELETE self: api:skips-detail
GET own: api:students-detail api:history api:recommendations
GET staff: heatmap accuracy people student attempts view-as problems problem-map skills skill sets
GET staff: set data import models job export api:export api:review api:activity-list
GET staff: api:attention-list api:estimates-list api:imports-list api:imports-detail api:jobs-list
GET staff: api:jobs-detail api:models-list api:notes-list api:problems-list api:problems-similar
GET staff: api:problems-ready api:sections-list api:sets-list api:sets-detail api:skills-list
GET staff: api:sources-list api:submissions-list
POST staff: note projector api:notes-list
GET instructor: record api:students-record api:audit-list api:staff-list api:uploads-list
GET instructor: api:uploads-detail
GET,POST instructor: manage-student new-problem edit-problem upload settings
POST instructor: add-student invite-students handle unlink merge erase exclude bulk delete-problem
POST instructor: add-skills mark-taught change-skill sets change-set send import add-source
POST instructor: change-source train use-version cancel-job archive copy invite-staff
POST instructor: revoke-invitations remove-staff api:copy api:imports-undo api:invitations-list
POST instructor: api:invitations-revoke api:jobs-list api:jobs-cancel api:models-use
POST instructor: api:problems-list api:problems-bulk api:sets-list api:sets-add api:sets-swap
POST instructor: api:sets-remove api:sets-publish api:sets-withdraw api:skills-list
POST instructor: api:sources-list api:sources-sync api:students-list api:students-merge
POST instructor: api:students-unlink api:submissions-list api:uploads-list api:uploads-run
PATCH instructor: api:course api:submissions-detail
PATCH,DELETE instructor: api:handles-detail api:problems-detail api:skills-detail
PATCH,DELETE instructor: api:students-detail
DELETE instructor: api:notes-detail api:sets-detail api:sources-detail api:staff-detail
DELETE instructor: api:uploads-detail
"""
ALLOWED = {
    (name, method): WHO[who]
    for methods, who, names in re.findall(r"(\S+) (\w+): (.*)", TABLE)
    for method in methods.split(",")
    for name in names.split()
}


def routes(patterns=None, prefix="", namespace=""):
    for entry in get_resolver().url_patterns if patterns is None else patterns:
        if not isinstance(entry, URLResolver):
            yield namespace + entry.name, prefix + str(entry.pattern)
        elif entry.namespace != "admin":
            inner = f"{entry.namespace}:" if entry.namespace else namespace
            yield from routes(entry.url_patterns, prefix + str(entry.pattern), inner)


@pytest.fixture
def cast(course, instructor, student):
    users = {
        role: user_for(f"{role[:5]}@example.org")
        for role in ("other student", "assistant", "outsider")
    }
    student_link(course, "s6", users["other student"])
    staff_add(course, users["assistant"], "assistant")
    staff_add(Course.objects.create(slug="other", title="Other"), users["outsider"])
    others = {role: Visitor(user) for role, user in users.items()}
    return others | {"instructor": instructor, "student": student, "anonymous": APIClient()}


@pytest.fixture
def paths(course, cast):
    """Each route's path, naming rows of the course `c` that belong to the student s5."""
    teacher, own = cast["instructor"].user, course.students.get(key="s5")
    problem = course.problems.get(key="p30")
    token_issue(teacher)
    rows = {
        "students": own,
        "problems": problem,
        "skip": problem,
        "skips": own.skips.create(problem=course.problems.get(key="p31")),
        "notes": own.notes.create(author=teacher, text="A note"),
        "handles": own.handles.create(course=course, judge="dmoj", name="five"),
        "submissions": own.submissions.first(),
        "skills": course.skills.first(),
        "sets": set_create(ProblemSet(course=course, title="Set"), 3),
        "uploads": upload_add(course, teacher, [SimpleUploadedFile("a.csv", b"student\nnew\n")]),
        "imports": course.imports.get(),
        "sources": course.sources.create(judge="dmoj"),
        "jobs": course.jobs.first(),
        "staff": course.memberships.get(role="assistant"),
        "tokens": teacher.tokens.get(),
    }
    link = invite_staff(course, teacher, str, "assistant").links[0].url
    named = {"slug": "c", "key": "s5", "what": "mastery", "model": "tracing", "number": "0"}
    found = {}
    for name, route in routes():
        route = re.sub(r"(\w+)/<int:pk>", lambda m: f"{m[1]}/{rows[m[1]].pk}", route)
        found[name] = "/" + re.sub(r"<(?:\w+:)?(\w+)>", lambda m: named.get(m[1], "x"), route)
    return found | {"join": link, "first-run": reverse("first-run", args=[first_run_secret()])}


def attempt(client, method, path):
    """Leaves the database and the visitor's session as they were."""
    cookies = client.cookies.output(header="", sep=";", attrs=[])
    with transaction.atomic():
        form = None if path.startswith("/api/") else "multipart"
        reply = getattr(client, method.lower())(
            path, **({} if method == "GET" else {"format": form})
        )
        transaction.set_rollback(True)
    client.cookies.load(cookies)
    return reply


def test_the_table_names_every_route():
    assert {name for name, _ in ALLOWED} == dict(routes()).keys()


def test_each_visitor_reaches_what_the_table_says_and_nothing_else(cast, paths):
    wrong = []
    for name, path in paths.items():
        within_course = "/courses/c/" in path
        for method in ("GET", "POST", "PATCH", "DELETE"):
            if (name, method) not in ALLOWED and not within_course:
                continue
            for role, client in cast.items():
                reply = attempt(client, method, path)
                status = reply.status_code
                is_sent_to_sign_in = "/sign-in/?next=" in reply.headers.get("Location", "")
                got_in = status not in (401, 403, 404, 405) and not is_sent_to_sign_in
                reveals_course = role == "outsider" and within_course and status != 404
                if got_in != (role in ALLOWED.get((name, method), ())) or reveals_course:
                    wrong.append((name, method, role, status))
    assert not wrong


def test_another_courses_rows_cannot_be_reached_through_ones_own(cast, paths):
    for (name, method), who in ALLOWED.items():
        if re.search(r"/c/.*/(s5|[1-9]\d*)/", paths[name]) and "instructor" in who:
            path = paths[name].replace("/courses/c/", "/courses/other/")
            assert attempt(cast["outsider"], method, path).status_code == 404, (name, method)


def test_a_student_cannot_act_for_another_or_teach(cast):
    handle = {"student": "s5", "judge": "atcoder", "name": "five"}
    cast["other student"].api("POST", "handles/", handle, status=400)
    cast["assistant"].api("POST", "handles/", handle, status=403)
    cast["student"].api("POST", "handles/", handle, status=201)
    assert cast["other student"].rows("handles/") == []
    assert {row["student"] for row in cast["student"].rows("mastery/")} == {"s5"}
    assert [row["student"] for row in cast["student"].rows("students/")] == ["s5"]
    cast["student"].api("GET", "mastery/?student=s6", status=404)
    cast["student"].api("POST", "/api/v1/courses/", {"title": "Mine"}, status=403)


def test_hidden_problems_reach_neither_students_nor_the_projector(course, cast, paths):
    teacher, secret = (
        cast["instructor"],
        {"title": "Zebra exam", "statement": "Zebra", "rating": 1200},
    )
    pk = teacher.api("POST", "problems/", secret | {"skills": ["loops"], "problem": "Zebra"})["id"]
    teacher.api("POST", "problems/", {"title": "Other", "skills": ["Quagga"]})
    teacher.api("PATCH", paths["api:problems-detail"], {"solution": "Zebra"})
    exam = teacher.api("POST", "sets/", {"title": "Zebra", "kind": "exam", "size": 1})["id"]
    teacher.api("POST", f"sets/{exam}/add/", {"problem": "Zebra"})
    run_jobs()
    teacher.api("POST", f"sets/{exam}/publish/", {"ends_at": "2199-01-01T00:00Z"})
    course.students.filter(key="s5").update(name="Okapi")
    assert "Zebra exam" in teacher.page("problems/")
    cast["student"].api("GET", f"problems/{pk}/", status=404)
    teacher.post(paths["projector"])
    for (name, method), who in ALLOWED.items():
        if method == "GET" and "student" in who and "/c/" in paths[name]:
            shown = cast["student"].get(paths[name], follow=True).content
            assert not re.search(b"Zebra|Quagga", shown), name
        if method == "GET" and paths[name].startswith("/courses/"):
            assert not re.search(rb"Zebra|Okapi|\bs[56]\b", teacher.get(paths[name]).content), name


def test_an_archived_course_refuses_changes(instructor):
    instructor.api("PATCH", "", {"is_archived": True})
    assert "archived" in instructor.api("POST", "skills/", {"name": "x"}, status=400)["detail"]
    instructor.api("PATCH", "", {"is_archived": False})
    instructor.api("POST", "skills/", {"name": "x"})


def test_admin_covers_every_model_and_is_for_administrators_only(course, cast, paths):
    root = Visitor(User.objects.create_superuser("root@example.org"))
    course.sources.update(token="hush")
    for model in (m for m in apps.get_models() if m.__module__.startswith("upsolve")):
        assert admin.site.is_registered(model)
        url = reverse(f"admin:{model._meta.app_label}_{model._meta.model_name}_changelist")
        assert cast["instructor"].get(url).status_code == 302
        assert root.get(url).status_code == 200
        if row := model.objects.first():
            reply = root.get(f"{url}{row.pk}/change/")
            assert (reply.status_code, b"hush" in reply.content) == (200, False)
