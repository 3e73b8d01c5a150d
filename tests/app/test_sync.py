import json
import time
from datetime import timedelta

import pytest
from django.utils import timezone

from tests.app.conftest import run_jobs
from tests.app.feeds import CLICS_LINES, atcoder_submission
from tests.judge import START, Judge, codeforces_submission
from tests.shared import FORMATS, needs_formats
from upsolve.imports.judges import atcoder, codeforces, dmoj, domjudge
from upsolve.imports.judges.connection import is_public


@pytest.fixture
def judge(settings, monkeypatch):
    for client in (atcoder, codeforces, dmoj, domjudge):
        monkeypatch.setattr(client, "SECONDS_APART", 0)
    with Judge() as judge:
        settings.UPSOLVE_CODEFORCES_URL = settings.UPSOLVE_ATCODER_URL = judge.url
        settings.UPSOLVE_DMOJ_URL = judge.url
        yield judge


@pytest.fixture
def sync(instructor, judge):
    """Links any handles, adds the source if it is new, syncs, and gives the source's state."""

    def run(name, handles=(), **source):
        for student, handle in dict(handles).items():
            instructor.api("POST", "handles/", {"student": student, "judge": name, "name": handle})
        known = instructor.rows("sources/") or [
            instructor.api("POST", "sources/", source | {"judge": name})
        ]
        instructor.api("POST", f"sources/{known[0]['id']}/sync/", {})
        run_jobs()
        return instructor.rows("sources/")[0]

    return run


def synced(course):
    return list(
        course.submissions.exclude(judge="").order_by("id").values_list("judge_id", "verdict")
    )


def test_a_sync_pages_and_then_reads_only_what_may_have_changed(course, judge, sync, monkeypatch):
    monkeypatch.setattr(codeforces, "FIRST_PAGE", 3)
    monkeypatch.setattr(codeforces, "LATER_PAGE", 4)
    sent = judge.histories["ann"] = [codeforces_submission(n, "ann") for n in range(1, 10)]
    sent.append(codeforces_submission(10, "ann", "2A", at=int(time.time()) - 600))
    assert sync("codeforces", {"s0": "ann"})["synced_at"]
    assert len(synced(course)) == 10

    sent[-1]["verdict"] = "CHALLENGED"
    sent.append(codeforces_submission(11, "ann", "2A", at=int(time.time())))
    judge.calls.clear()
    sync("codeforces")
    assert synced(course)[-2:] == [("10", "CHALLENGED"), ("11", "OK")]
    assert len(judge.calls) == 1


def test_calls_keep_to_the_judges_rate_limit(judge, sync, monkeypatch):
    monkeypatch.setattr(codeforces, "SECONDS_APART", 0.3)
    began = time.monotonic()
    sync("codeforces", {"s0": "ann", "s1": "bob"})
    assert len(judge.calls) == 4
    assert all(call["at"] >= began + 0.3 * n for n, call in enumerate(judge.calls))


def test_one_bad_handle_does_not_stop_the_class(course, instructor, judge, sync):
    judge.histories["bob"] = [codeforces_submission(1, "bob")]
    assert sync("codeforces", {"s0": "typo", "s1": "bob"})["error"] == ""
    typo, bob = instructor.rows("handles/")
    assert ("does not know this handle" in typo["error"], bob["error"]) == (True, "")
    assert synced(course) == [("1", "OK")]
    judge.histories["ann"] = [codeforces_submission(2, "ann")]
    instructor.api("PATCH", f"handles/{typo['id']}/", {"name": "ann"})
    run_jobs()
    assert len(synced(course)) == 2


@pytest.mark.parametrize(
    "reply",
    [
        (503, "<html>Down for maintenance</html>"),
        (200, "<html>Checking your browser</html>"),
        (200, '{"status": "OK", "result": [{"id": '),
        (200, {"status": "OK", "result": [{"id": 5}]}),
        (429, {"status": "FAILED", "comment": "Call limit exceeded"}),
    ],
)
def test_an_outage_is_not_an_unknown_handle_and_keeps_the_old_data(course, judge, sync, reply):
    judge.histories["ann"] = [codeforces_submission(1, "ann")]
    good = sync("codeforces", {"s0": "ann"})
    judge.replies["user.status"] = lambda query: reply
    bad = sync("codeforces")
    assert bad["synced_at"] == good["synced_at"]
    assert bad["error"] and "handle" not in bad["error"]
    assert synced(course) == [("1", "OK")]


def test_a_student_whose_sync_fails_is_not_shown_as_idle(shell, instructor, judge, sync):
    shell.load("student\nunread\nidle\n")
    judge.histories["idle"] = []
    sync("codeforces", {"unread": "typo", "idle": "idle"})
    assert [
        (c["student"], c["reason"]) for c in instructor.rows("attention/") if c["student"][0] != "s"
    ] == [("idle", "never started")]


def test_a_judges_record_of_a_round_shows_what_was_offered_and_not_solved(course, judge, sync):
    judge.problems = [codeforces_submission(1, "", key)["problem"] for key in ("7A", "7B", "8A")]
    judge.contests = [
        {"id": 7, "phase": "FINISHED", "startTimeSeconds": START, "durationSeconds": 7200}
    ]
    judge.histories["ann"] = [codeforces_submission(1, "ann", "7A", kind="CONTESTANT")]
    sync("codeforces", {"s0": "ann"}, recommends_catalogue=True)
    assert sorted(course.offers.values_list("problem__key", flat=True)) == ["7A", "7B"]
    assert course.problems.get(key="8A").catalogue_entry


def test_a_published_set_counts_once_a_sync_has_passed_its_deadline(
    course, instructor, judge, sync
):
    def level():
        run_jobs()
        return instructor.rows("mastery/?student=s11&skill=overall")[0]["level"]

    keys, now = ("7A", "7B", "7C"), int(time.time())
    judge.problems = [codeforces_submission(1, "", k)["problem"] | {"rating": 900} for k in keys]
    judge.histories["ann"] = [codeforces_submission(1, "ann", "7A", "WRONG_ANSWER", at=now - 60)]
    sync("codeforces", {"s11": "ann"}, recommends_catalogue=True)
    path = f"sets/{instructor.api('POST', 'sets/', {'title': 'Week 1', 'size': 0})['id']}/"
    for key in keys:
        instructor.api("POST", f"{path}add/", {"problem": key})
    before, deadline = level(), timezone.now()  # after the last sync, and already past
    period = {"starts_at": deadline - timedelta(hours=1), "ends_at": deadline}
    instructor.api("POST", f"{path}publish/", period)
    assert abs(level() - before) < 5  # they may have solved them since that sync
    sync("codeforces")  # which brings nothing new
    assert level() < before - 20


@needs_formats
def test_the_same_submissions_by_file_and_by_sync_are_stored_once(shell, course, judge, sync):
    path = FORMATS / "codeforces/user.status.json"
    real = json.loads(path.read_text())["result"]
    shell.import_paths([path])
    judge.histories[real[0]["author"]["members"][0]["handle"]] = real[::-1]
    assert sync("codeforces")["error"] == ""
    assert course.handles.get().synced_at
    assert len(synced(course)) == 300


def test_atcoder_pages_do_not_lose_submissions_of_one_second(course, judge, sync, monkeypatch):
    monkeypatch.setattr(atcoder, "PAGE", 3)
    sent = [atcoder_submission(n, START + n // 2, "2/9" if n == 6 else "AC") for n in range(7)]
    judge.replies["user/submissions"] = lambda q: [
        s for s in sent if s["epoch_second"] >= int(q["from_second"])
    ][:3]
    sync("atcoder", {"s0": "ann"})
    assert [key for key, _ in synced(course)] == list("0123456")
    assert course.submissions.get(judge_id="6").outcome == 3


def test_dmoj_partial_points_are_no_solve_and_its_token_stays_secret(
    course, instructor, judge, sync
):
    def pages(rows):
        return lambda q: {
            "data": {"objects": [rows[int(q["page"]) - 1]], "has_more": int(q["page"]) < len(rows)}
        }

    sent = {
        "problem": "aplusb",
        "date": "2026-03-01T10:00:00+00:00",
        "language": "C",
        "result": "AC",
    }
    judge.replies["v2/submissions"] = pages(
        [sent | {"id": 1, "points": 2}, sent | {"id": 2, "points": 5}]
    )
    judge.replies["v2/problems"] = pages(
        [{"code": "aplusb", "name": "A+B", "types": ["Math"], "points": 5}]
    )
    source = sync("dmoj", {"s0": "ann"}, token="hush")
    assert synced(course) == [("1", "AC (PARTIAL)"), ("2", "AC")]
    assert {call["Authorization"] for call in judge.calls} == {"Bearer hush"}
    assert "hush" not in str(source) + instructor.page("data/") + instructor.page("settings/")


def test_a_typed_address_on_the_servers_network_needs_the_operators_leave(
    course, judge, sync, settings
):
    judge.replies["cup/event-feed"] = lambda query: "\n".join(CLICS_LINES)
    teams = {"s0": "Owls", "s1": "Owls", "s2": "Larks"}
    assert "private network" in sync("domjudge", teams, address=judge.url, contest="cup")["error"]
    assert not judge.calls

    settings.UPSOLVE_JUDGE_HOSTS = ["127.0.0.1"]
    assert sync("domjudge")["error"] == ""
    stored = course.submissions.exclude(judge="").values_list("student__key", "outcome", "is_team")
    assert sorted(stored) == [("s0", 0, True), ("s1", 0, True), ("s2", 2, False)]


def test_private_addresses_are_known_in_each_spelling():
    private = ["10.0.0.1", "100.64.0.1", "::1", "::ffff:10.0.0.1", "64:ff9b::a00:1", "fe80::1%eth0"]
    assert not any(map(is_public, private))
    assert is_public("93.184.216.34")


def test_an_erased_student_does_not_return_with_the_next_sync(
    course, instructor, judge, sync, settings
):
    settings.UPSOLVE_JUDGE_HOSTS = ["127.0.0.1"]
    judge.replies["cup/event-feed"] = lambda query: "\n".join(CLICS_LINES)
    sync("domjudge", {"s2": "Larks"}, address=judge.url, contest="cup")
    assert len(synced(course)) == 1
    instructor.api("DELETE", "students/s2/")
    sync("domjudge")
    assert not course.students.filter(key__in=["s2", "Larks"]).exists()
