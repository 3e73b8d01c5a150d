"""No ladder or set holds a solved, twin, hidden, skipped, untaught or foreign problem."""

from django.db import transaction
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.app.conftest import run_jobs
from upsolve.mastery import placement
from upsolve.problems import bank

PROBLEMS = [f"p{n}" for n in range(40)]
SKILLS = {
    key: [{"loops"}, {"graphs"}, {"loops", "graphs"}, {"strings"}][n % 4]
    for n, key in enumerate(PROBLEMS)
}
SOME = st.sets(st.sampled_from(PROBLEMS[20:]), max_size=4)


@given(
    solved=SOME, with_team=SOME, hidden=SOME, skipped=SOME,
    twins=st.lists(st.sampled_from(PROBLEMS), unique=True, min_size=6, max_size=6),
    taught=st.sets(st.sampled_from(["loops", "graphs", "strings"])),
    pace=st.sampled_from(["", "easier", "harder"]),
)  # fmt: skip
@settings(max_examples=15)
def test_ladders_and_sets_hold_only_open_problems(
    shell, course, instructor, student, solved, with_team, hidden, skipped, twins, taught, pace
):
    with transaction.atomic():
        # Rolling back repeats the revisions by which these are kept.
        bank._load.cache_clear()
        placement._load.cache_clear()
        shell.load("problem,rating,skills\nforeign,1200,loops\n", course="other")
        for key in skipped:
            student.api("POST", "skips/", {"problem": key})
        pairs = list(zip(twins[::2], twins[1::2], strict=True))
        work = [
            f"s5,{key},2026-04-01T10:00:00Z,OK,{int(key in with_team)}"
            for key in solved | with_team
        ]
        shell.load(
            "\n".join(["student,problem,submitted_at,verdict,team", *work]),
            "\n".join(["alias,problem", *map(",".join, pairs)]),
            "student,section\ns5,Pair\ns0,Pair\n",
        )
        instructor.api("POST", "problems/bulk/", {"problems": list(hidden), "action": "hide"})
        for name in taught:
            instructor.api("POST", "skills/", {"name": name, "is_taught": True})
        run_jobs()

        barred = solved | with_team | hidden | skipped | set(PROBLEMS[:12])
        barred |= {key for key in PROBLEMS if taught and SKILLS[key] - taught}
        barred |= {key for pair in pairs if barred.intersection(pair) for key in pair}
        open_ones = set(PROBLEMS) - barred - {alias for alias, _ in pairs}
        plan = student.api("GET", f"students/s5/recommendations/?pace={pace}")
        chosen = instructor.api("POST", "sets/", {"title": "Set", "section": "Pair", "size": 30})
        assert {entry["problem"] for entry in plan["ladder"] + plan["upsolve"]} <= open_ones
        assert sorted(entry["problem"] for entry in chosen["problems"]) == sorted(open_ones)
        assert plan["finished"] == (not open_ones)
        for entries in (plan["ladder"], chosen["problems"]):
            chances = [entry["p_solve"] for entry in entries]
            assert chances == sorted(chances, reverse=True)
        transaction.set_rollback(True)


def test_a_published_set_teaches_the_model_what_was_left_unsolved(shell, instructor):
    def level(key):
        run_jobs()
        return instructor.rows(f"mastery/?student={key}&skill=overall")[0]["level"]

    draft = instructor.api("POST", "sets/", {"title": "Week 1"})
    easiest, path = draft["problems"][0]["problem"], f"sets/{draft['id']}/"
    shell.load(f"student,problem,submitted_at,verdict\ns11,{easiest},2026-04-01T10:00:00Z,WA\n")
    took_part, stayed_away = level("s11"), level("s10")
    period = {"starts_at": "2026-04-01T09:00Z", "ends_at": "2026-04-02T09:00Z"}
    results = instructor.api("POST", f"{path}publish/", period)["problems"]
    assert [(p["tried"], p["solved"]) for p in results if p["problem"] == easiest] == [(1, 0)]
    assert level("s11") < took_part - 20
    assert abs(level("s10") - stayed_away) < 20
    instructor.api("POST", f"{path}swap/", {"problem": easiest}, status=400)
    instructor.api("POST", f"{path}withdraw/")
    assert abs(level("s11") - took_part) < 5


def test_the_expected_spread_adds_up_to_the_class_and_its_expected_solves(instructor):
    draft = instructor.api("POST", "sets/", {"title": "Final", "kind": "exam"})
    assert abs(sum(bar["students"] for bar in draft["spread"]) - 12) < 0.4
    solves = sum(bar["score"] * bar["students"] for bar in draft["spread"])
    assert abs(solves - sum(problem["expected"] for problem in draft["problems"])) < 1.5


def test_an_exams_problems_stay_off_ladders_until_it_is_over(instructor):
    def ladder():
        return [
            r["problem"] for r in instructor.api("GET", "students/s5/recommendations/")["ladder"]
        ]

    first = ladder()[0]
    draft = instructor.api("POST", "sets/", {"title": "Final", "kind": "exam", "size": 0})
    path = f"sets/{draft['id']}"
    instructor.api("POST", f"{path}/add/", {"problem": first})
    assert first not in ladder()
    period = {"starts_at": "2026-04-01T09:00Z", "ends_at": "2026-04-02T09:00Z"}
    instructor.api("POST", f"{path}/publish/", period)
    assert first in ladder()
