import numpy as np
import pytest
from django.core.management import CommandError
from scipy.stats import spearmanr

from upsolve.courses.services import mark_stale
from upsolve.mastery import loading
from upsolve.mastery.loading import load
from upsolve.mastery.services import refresh

HEAD = "student,problem,submitted_at,verdict,team\n"
ROUND = "student,round,starts_at,ends_at,problem\n"


def overall(shell, column="level"):
    rows = shell.export("mastery")
    return {row["student"]: row[column] for row in rows if row["skill"] == "overall"}


def test_stronger_students_get_higher_levels(shell, course):
    levels = overall(shell)
    assert spearmanr([float(levels[f"s{n}"]) for n in range(12)], range(12))[0] > 0.95


def test_no_evidence_is_empty_and_not_weak(shell, course):
    shell.load("student\nidle\n", HEAD + "new,p0,2026-04-01T10:00:00Z,OK,0\n")
    rows = {(row["student"], row["skill"]): row for row in shell.export("mastery")}
    for cell in (("idle", "overall"), ("new", "graphs")):
        assert [rows[cell][name] for name in ("mastery", "level", "evidence")] == ["", "", "0"]
    assert rows["new", "loops"]["evidence"] == "1"
    assert 0 < float(rows["new", "loops"]["mastery"]) < 1


@pytest.mark.parametrize("ending", ["OK,1", "TESTING,0", "SKIPPED,0", "COMPILATION_ERROR,0"])
def test_team_pending_faulty_and_uncompiled_rows_move_nothing(shell, course, ending):
    before = shell.export("mastery")
    shell.load(f"{HEAD}s3,p19,2026-04-01T10:00:00Z,{ending}\n")
    assert shell.export("mastery") == before


def test_a_new_submission_retraces_only_its_student(shell, course):
    before = overall(shell)
    shell.load(HEAD + "s3,p38,2026-04-01T10:00:00Z,OK,0\n")
    assert refresh(course).startswith("Traced 1 of 12")
    after = overall(shell)
    assert float(after.pop("s3")) > float(before.pop("s3"))
    assert after == before


def test_adding_a_hard_problem_lowers_nobody(shell, course):
    before = shell.export("mastery")
    shell.load("problem,rating,skills\nmonster,3500,loops\n")
    assert shell.export("mastery") == before


def test_a_round_counts_only_for_those_who_sat_it_and_only_once_it_has_ended(shell, course):
    times = {"past": "2026-04-01T10:00:00Z,2026-04-01T12:00:00Z"}
    times["open"] = "2026-04-01T10:00:00Z,2199-01-01T00:00:00Z"
    offered = [
        f"{s},{name},{times[name]},{p}"
        for name in times
        for s in ("s1", "s2")
        for p in ("p30", "p31")
    ]
    shell.load(ROUND + "\n".join(offered), HEAD + "s1,p30,2026-04-01T11:00:00Z,OK,0\n")
    course.refresh_from_db()
    arrays = load(course).course
    offers = arrays.offers
    assert {arrays.students[student] for student in offers.student} == {"s1"}
    solved = dict(zip(np.array(arrays.problems.keys)[offers.problem], offers.solved, strict=True))
    assert solved == {"p30": True, "p31": False}


def test_predict_keeps_order_and_cuts_history_strictly_before_at(shell, course):
    queries = "student,problem,at\n" + "\n".join([
        "s11,p38,", "s0,p38,", "s11,p20,",
        "s11,p38,2026-03-01T10:11:00Z", "s11,p38,2000-01-01T00:00:00Z",
        "s11,p38,2026-03-01T10:11:02Z",
    ])  # fmt: skip
    rows = shell.rows("predict", shell.file(queries))
    assert [row["student"] for row in rows] == ["s11", "s0", "s11", "s11", "s11", "s11"]
    strong, weak, easy, at_first, prior, after_first = (float(row["p_solve"]) for row in rows)
    assert easy > strong > weak
    assert at_first == prior != after_first


def test_predict_names_an_unknown_student(shell, course):
    with pytest.raises(CommandError, match="row 2: student “nobody” is not in c"):
        shell("predict", shell.file("student,problem\nnobody,p1\n"))


def test_a_class_without_ratings_gets_a_scale_of_its_own(shell):
    work = [f"s{s},p{n},,{'OK' if n < s else 'WA'},0" for s in range(12) for n in range(12)]
    shell.load(HEAD + "\n".join(work))
    levels, shares = overall(shell), overall(shell, "mastery")
    assert 0 < float(levels["s1"]) < 50 < float(levels["s11"]) < 100
    assert float(shares["s11"]) - float(shares["s1"]) > 0.4


def test_a_class_traced_in_parts_gets_the_same_figures(shell, course, monkeypatch):
    def figures():
        mark_stale(course)
        asked = shell.file("student,problem\ns3,p30\ns10,p2\ns4,p21\n")
        accepted = [float(row["p_accept"]) for row in shell.rows("predict", asked)]
        return overall(shell), shell.export("problems"), pytest.approx(accepted, abs=0.01)

    whole = figures()
    monkeypatch.setattr(loading, "PART_SUBMISSIONS", 130)
    assert len(loading.parts_of(course)) == 3
    levels, problems, accepted = figures()
    assert (levels, problems, accepted.expected) == whole
