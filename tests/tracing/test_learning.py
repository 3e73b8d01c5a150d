import numpy as np
import pytest
from scipy.stats import spearmanr
from sklearn.metrics import roc_auc_score

from tests.tracing.simulated import simulate
from tracing.course import Course, Submissions, Verdict
from tracing.evaluation import Holdout
from tracing.folds import EVERYONE
from tracing.paper import PaperConfig, fit_paper, trace_paper
from tracing.portraits import Portraits
from tracing.survey import Survey
from tracing.tracer import Tracer
from tracing.training import Schedule


@pytest.mark.parametrize("rated", [True, False])
def test_the_starter_recovers_who_is_strong(starter, rated):
    course, ability, _ = simulate(students=40, rated=rated)
    levels = [profile.ability for profile in Portraits(starter.trace(course)).profiles()]
    assert spearmanr(levels, ability)[0] > 0.8


def test_results_place_problems_that_have_no_rating(starter):
    difficulty = starter.trace(simulate(students=60, rated=False)[0]).survey.difficulty[EVERYONE]
    practised = np.arange(30) % 5 != 4
    assert spearmanr(difficulty[practised], np.arange(30)[practised])[0] > 0.9


def test_skill_offsets_follow_real_leanings_and_shrink_without_them(starter):
    def leanings_found(leaning):
        course, _, lean = simulate(students=80, problems=60, rated=False, leaning=leaning)
        return np.array(
            [-np.diff(p.offsets[:2])[0] for p in Portraits(starter.trace(course)).profiles()]
        ), lean

    found, lean = leanings_found(1.2)
    assert np.corrcoef(found, lean)[0, 1] > 0.75
    assert leanings_found(0)[0].std() < found.std() / 4


def test_a_skill_never_attempted_has_no_evidence_and_no_offset(starter):
    for profile in Portraits(starter.trace(simulate()[0])).profiles():
        assert profile.evidence[:2].all()
        assert (profile.evidence[2], profile.offsets[2]) == (0, 0)


def test_problems_offered_and_not_solved_lower_the_level(starter):
    course = simulate()[0]
    survey, levels = starter.trace(course).survey, []
    for solved in (True, False):
        course.offers.solved[:] = solved
        levels.append(
            np.array([p.ability for p in Portraits(starter.trace(course, survey)).profiles()])
        )
    assert (levels[1] < levels[0]).all()


def test_fixing_a_long_run_of_failures_late_is_worth_no_more_than_never_failing(starter):
    course = simulate(students=30, problems=300, attempts=300, rated=False)[0]
    survey, count = starter.trace(course).survey, 300

    def level(*verdicts):
        size = count * len(verdicts)
        sent = Submissions(
            np.zeros(size, int), np.arange(size) % count, np.repeat(verdicts, count),
            np.full(size, np.nan), 1e9 + 600.0 * np.arange(size), np.zeros(size, bool),
        )  # fmt: skip
        return starter.trace(Course(["new"], course.problems, sent), survey).ability[-1]

    assert level(Verdict.WRONG) < level(Verdict.WRONG, Verdict.ACCEPTED) < level(Verdict.ACCEPTED)


def test_chances_are_fitted_to_a_class_that_nearly_always_succeeds(starter):
    course = simulate(students=40, attempts=25, rated=False)[0]
    course.submissions.verdict[np.random.default_rng(0).random(1000) < 0.85] = Verdict.ACCEPTED
    trace = starter.trace(course)
    trials = trace.timeline.targets(trace.survey.scale)
    asked = trials.position, trace.timeline.problem[trials.event]
    unfitted = starter.trace(course, Survey.of(trace.timeline))
    before, after = (
        abs(t.p_solve(*asked).mean() - trials.solved.mean()) for t in (unfitted, trace)
    )
    assert after < 0.6 * before


def test_adapting_learns_the_course_repeats_exactly_and_survives_storing(starter):
    holdout = Holdout(simulate(students=60)[0])
    adapted, again = (starter.adapted(holdout.earlier, Schedule(epochs=3)) for _ in range(2))
    assert adapted.to_bytes() == again.to_bytes()
    evaluation = holdout.evaluate(Tracer.from_bytes(adapted.to_bytes()))
    assert evaluation == holdout.evaluate(adapted)
    assert evaluation.log_loss < holdout.evaluate(starter).log_loss
    assert evaluation.accept.model.log_loss < evaluation.accept.plain_rate.log_loss


def test_the_papers_problem_vectors_beat_its_ablation():
    course = simulate(students=120)[0]
    train, test = course.only(np.arange(90)), course.only(np.arange(90, 120))
    schedule = Schedule(epochs=6, learning_rate=1e-2, weight_decay=0)
    aucs = []
    for embed in (True, False):
        config = PaperConfig(32, 16, embed_problems=embed, assessing=schedule, predicting=schedule)
        chances = trace_paper(fit_paper(train, config), test)[0]
        aucs.append(roc_auc_score(test.submissions.verdict == Verdict.ACCEPTED, chances))
    assert aucs[0] > max(0.75, aucs[1] + 0.05)
