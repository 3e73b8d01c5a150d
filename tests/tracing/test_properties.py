"""What must hold of any prediction, whatever the data."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.tracing.simulated import simulate
from tracing import windows
from tracing.course import Course, Verdict
from tracing.folds import EVERYONE
from tracing.portraits import Portraits
from tracing.profiles import p_solve, skill_shares

seeds = st.integers(0, 1000)


def chances(trace, student, time):
    problems = np.arange(len(trace.timeline.course.problems.keys))
    position = trace.timeline.position_before(np.array([student]), np.array([time]))
    position = position.repeat(len(problems))
    return np.stack([trace.p_accept(position, problems), trace.p_solve(position, problems)])


@given(seed=seeds, rated=st.booleans(), cut=st.integers(0, 59))
def test_no_prediction_depends_on_its_own_or_a_later_submission(starter, seed, rated, cut):
    course = simulate(seed, rated=rated)[0]
    sent, offers = course.submissions, course.offers
    time = sent.time[sent.student == 0][cut]
    # The survey is made afresh each time, so a leak through a problem's statistics shows too.
    past = course.keep(
        (sent.student != 0) | (sent.time < time), (offers.student != 0) | (offers.ends < time)
    )
    whole, before = (chances(starter.trace(c), 0, time) for c in (course, past))
    np.testing.assert_allclose(whole, before, atol=1e-4)


@pytest.mark.parametrize("rated", [True, False])
def test_updating_one_student_step_by_step_equals_a_full_pass(starter, rated):
    course = simulate(rated=rated, attempts=2 * windows.WIDTH + 9)[0]
    full, alone = starter.trace(course), course.only(np.array([5]))
    for time in alone.submissions.time[::7]:
        so_far = alone.keep(alone.submissions.time < time, alone.offers.ends < time)
        stepped = chances(starter.trace(so_far, full.survey), 0, np.inf)
        np.testing.assert_allclose(stepped, chances(full, 5, time), atol=1e-4)


def test_long_histories_are_read_whole(starter, monkeypatch):
    course = simulate(students=3, attempts=500)[0]
    windowed = starter.trace(course).ability
    monkeypatch.setattr(windows, "WIDTH", 600)
    np.testing.assert_allclose(starter.trace(course).ability, windowed, atol=1e-4)


@given(seed=seeds, rise=st.floats(0.05, 8), rated=st.booleans())
def test_a_harder_problem_is_never_likelier_to_be_solved(starter, seed, rise, rated):
    course = simulate(seed, students=8, rated=rated)[0]
    trace = starter.trace(course)
    problems = np.arange(len(course.problems.keys))
    position = np.random.default_rng(seed).integers(0, len(trace.timeline), len(problems))
    before = trace.p_solve(position, problems)
    trace.survey.difficulty[:] += rise
    assert (trace.p_solve(position, problems) < before).all()


@settings(max_examples=8)
@given(seed=seeds, rated=st.booleans())
def test_a_solve_never_lowers_a_level_and_a_failure_never_raises_it(starter, seed, rated):
    trace = starter.trace(simulate(seed, rated=rated)[0])
    timeline, change = trace.timeline, np.diff(trace.ability, prepend=0)
    assert (change[timeline.is_try & timeline.success] >= 0).all()
    assert (change[timeline.is_try & ~timeline.success] <= 0).all()
    assert (change[timeline.verdict == Verdict.NOT_COMPILED] == 0).all()


@pytest.mark.parametrize("rated", [True, False])
def test_predictions_are_made_from_the_profile_that_is_shown(starter, rated):
    course = simulate(leaning=1, rated=rated)[0]
    trace = starter.trace(course)
    view = trace.inputs.evidence.view[trace.timeline.ends[2]]
    assert view != EVERYONE
    survey, shares = trace.survey, skill_shares(course.problems.marks)
    profile = Portraits(trace).profiles()[2]
    own = np.append([profile.ability], profile.offsets)[None], np.array([profile.variance])
    shown = p_solve(
        *own, shares, survey.placed[view], survey.variance[view], trace.curves.of(view)
    )[0]
    np.testing.assert_allclose(shown, chances(trace, 2, np.inf)[1], atol=1e-5)


@pytest.mark.parametrize("change", ["no skills", "no times", "no work", "one student"])
def test_thin_data_still_gives_chances(starter, change):
    course = simulate()[0]
    problems, sent = course.problems, course.submissions
    course = {
        "no skills": replace(
            course, problems=replace(problems, skills=[], marks=problems.marks[:, :0])
        ),
        "no times": Course(course.students, problems, replace(sent, time=sent.time * np.nan)),
        "no work": Course(course.students, problems, sent[np.zeros(0, int)]),
        "one student": course.only(np.array([0])),
    }[change]
    found = chances(starter.trace(course), 0, np.inf)
    assert ((found > 0) & (found < 1)).all()
