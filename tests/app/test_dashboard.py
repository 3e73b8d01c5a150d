import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from tests.app.conftest import Visitor, run_jobs
from tracing.course import no_progress
from upsolve.accounts.services import user_for
from upsolve.courses.exports import EXPORTS
from upsolve.courses.models import Course
from upsolve.courses.services import staff_add
from upsolve.estimates import services as estimates
from upsolve.jobs.models import Job
from upsolve.jobs.services import job_enqueue, job_run

HEAD = "student,problem,submitted_at,verdict\n"


def test_attention_says_who_and_why(shell, instructor):
    busy = [f"s{n},p0,2026-03-{25 + n % 2}T10:00:00Z,OK" for n in range(12)]
    stuck = [f"stuck,p30,2026-03-25T10:0{n}:00Z,WA" for n in range(5)]
    shell.load(
        "student\nnew\n", HEAD + "\n".join([*busy, *stuck, "gone,p1,2026-03-01T10:00:00Z,OK"])
    )
    run_jobs()
    found = {c["student"]: (c["reason"], c["detail"]) for c in instructor.rows("attention/")}
    assert found["stuck"] == ("stuck", "5 failed tries at Problem 30.")
    assert found["gone"] == ("inactive", "Nothing for 25 days.")
    assert found["new"][0] == "never started"
    assert "s11" not in found
    weeks = instructor.rows("activity/")
    assert sum(week["sent"] for week in weeks) == instructor.api("GET", "submissions/")["count"]
    assert weeks[0]["week"] == "2026-02-23"


def test_mastery_as_of_a_date_counts_only_earlier_work(instructor):
    def overall(query):
        return instructor.rows(f"mastery/?student=s11&skill=overall&{query}")[0]

    assert overall("date=2026-02-28")["mastery"] is None
    assert overall("date=2026-03-05")["evidence"] == 5
    assert overall("date=2026-03-20")["mastery"] == pytest.approx(overall("")["mastery"], abs=0.002)


def test_excluding_an_attempt_is_as_if_it_had_not_been_made(shell, instructor):
    before = shell.export("mastery")
    shell.load(HEAD + "s0,p38,2026-04-01T10:00:00Z,OK\n")
    assert shell.export("mastery") != before
    (suspect,) = instructor.rows("submissions/?student=s0&problem=p38")
    instructor.api("PATCH", f"submissions/{suspect['id']}/", {"is_excluded": True})
    assert shell.export("mastery") == before


def test_later_imports_follow_merged_skills_and_leave_overrides_alone(shell, course, instructor):
    skills = {skill["name"]: skill["id"] for skill in instructor.rows("skills/")}
    instructor.api("PATCH", f"skills/{skills['graphs']}/", {"name": "Loops"})
    instructor.api("DELETE", f"skills/{skills['strings']}/")
    instructor.api(
        "PATCH", f"problems/{course.problems.get(key='p1').pk}/", {"rating_override": 2000}
    )
    shell.load("problem,rating,skills\np1,900,graphs\nnew,,graphs;strings\n")
    rows = {row["problem"]: row for row in shell.export("problems")}
    assert [rows["p1"][n] for n in ("skills", "difficulty", "source")] == [
        "loops",
        "2000",
        "override",
    ]
    assert rows["new"]["skills"] == "loops"


def test_estimates_are_kept_until_a_new_release(instructor, monkeypatch):
    instructor.api("POST", "problems/", {"problem": "own", "statement": "Print a plus b."})
    run_jobs()
    course = Course.objects.get(slug="c")
    assert estimates.estimates_refresh(course, no_progress) == ""
    monkeypatch.setattr(estimates, "_release_digest", lambda: "the next release")
    assert "Estimated 1 problem" in estimates.estimates_refresh(course, no_progress)


def test_results_correct_an_estimate_and_dispute_a_wrong_rating(shell, instructor):
    def facts(key):
        run_jobs()
        return instructor.rows(f"problems/?q={key}")[0]

    instructor.api(
        "POST", "problems/", {"problem": "own", "statement": "Print the sum of a and b."}
    )
    instructor.api("POST", "problems/", {"problem": "overrated", "rating": 3000})
    before = facts("own")
    (estimate,) = instructor.rows("estimates/?problem=own")
    assert estimate["low"] <= estimate["rating"] < estimate["high"] and estimate["reasons"]
    results = [
        f"s{n},{row}"
        for n in range(12)
        for row in ("own,2026-04-01,WA", "own,2026-04-02,WA", "overrated,2026-04-01,OK")
    ]
    shell.load(HEAD + "\n".join(results))
    after = facts("own")
    assert (before["difficulty_source"], after["difficulty_source"]) == (
        "estimate",
        "estimate and results",
    )
    assert after["difficulty"] > before["difficulty"]
    assert facts("overrated")["dispute"] == "easier than rated"


@pytest.mark.parametrize(
    "path", ["", "mastery/", "mastery/?table", "people/", "problems/", "skills/", "data/"]
)
def test_a_pages_queries_do_not_grow_with_the_class(shell, instructor, path):
    def count():
        run_jobs()
        instructor.page(path)
        with CaptureQueriesContext(connection) as queries:
            instructor.page(path)
        return len(queries)

    shell.load("problem\nuntagged\n")
    few = count()
    shell.load(HEAD + "\n".join(f"n{n},q{n},2026-04-01T10:00:00Z,OK" for n in range(30)))
    assert count() == few


@pytest.mark.parametrize(
    "files",
    [
        [],
        ["student\na\n"],
        ["problem,skills\np,loops\n"],
        ["student\na\n", "problem,rating\np,900\n"],
        ["student,problem,verdict\na,p,TESTING\n"],
        ["student,problem,verdict\na,p,OK\n"],
    ],
)
def test_every_page_works_for_a_course_with_next_to_nothing(shell, files):
    staff_add(
        course := Course.objects.create(slug="c", title="C"), user := user_for("a@example.org")
    )
    if files:
        shell.load(*files)
    teacher = Visitor(user)
    for is_refreshed in (False, True):
        draft = teacher.api("POST", "sets/", {"title": "Set", "size": 6 * is_refreshed})
        paths = [
            "",
            "mastery/?sort=similar",
            "mastery/?view=change&date=2026-01-01&table",
            f"sets/{draft['id']}/",
        ]
        paths += ["problems/", "problems/map/", "skills/", "people/", "accuracy/", "data/"]
        paths += [f"export/{what}.csv" for what in EXPORTS]
        paths += [
            f"students/{s.pk}/{p}"
            for s in course.students.all()
            for p in ("", "practice/", "attempts/", "record.json")
        ]
        paths += [
            f"{kind}/{row.pk}/"
            for kind in ("problems", "skills")
            for row in getattr(course, kind).all()
        ]
        for path in paths:
            assert "being worked out" not in teacher.page(path) or not is_refreshed, path
        shell.export("mastery")
    for model in ("tracing", "difficulty"):
        assert shell("train", model).startswith("Nothing was trained")
    job_run(job_enqueue(course, Job.Kind.REVIEW).pk)
    assert not course.jobs.filter(state="failed").values_list("message")
