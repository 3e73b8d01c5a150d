"""Trains the starter tracer, on training students only and without course-codeworkout."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks import courses
from tracing.course import Course, Offers, Verdict
from tracing.inputs import Inputs, Vocabulary
from tracing.scale import Scale
from tracing.survey import Survey, choose_scale
from tracing.timeline import Timeline
from tracing.tracer import Tracer
from tracing.training import Schedule
from tracing.windows import Windows

# Per data set: how many small classes to draw from it beside the whole.
_CLASSES = {
    "codeforces-mixed": 36,
    "codeforces-top500": 0,
    "course-chinavis": 40,
    "assistments09": 6,
    "statics": 2,
}


def build(data: Path, tuning: bool = False, seeds: int = 2, epochs: int = 8) -> Tracer:
    random = np.random.default_rng(0)
    lessons = [
        windows
        for name, classes in _CLASSES.items()
        for windows in _lessons(courses.load(data / name, tuning).train, classes, random)
    ]
    schedule = Schedule(epochs=epochs, learning_rate=6e-3, batch_windows=48)
    return Tracer.from_scratch(lessons, Vocabulary(), schedule, seeds=seeds)


def _lessons(course: Course, classes: int, random: np.random.Generator) -> Iterator[Windows]:
    """The course, then the thinner forms that a new user's data takes."""
    yield _windows(course, reads_offers=True)
    if len(course.offers):
        yield _windows(course.only(np.arange(0, len(course.students), 2)), reads_offers=False)
    for _ in range(classes):
        size = int(np.exp(random.uniform(np.log(3), np.log(90))))
        small = course.only(random.choice(len(course.students), size, replace=False))
        yield _windows(_thinned(small, random), reads_offers=random.random() < 0.4)


def _thinned(course: Course, random: np.random.Generator) -> Course:
    problems, submissions = course.problems, course.submissions
    if random.random() < 0.5:
        is_hidden = random.random(len(problems.keys)) < random.choice([0.2, 0.5, 1])
        guess = problems.rating + random.normal(0, 300, len(is_hidden))
        rating = np.where(is_hidden, np.nan, problems.rating)
        problems = replace(
            problems, rating=rating, estimate=guess if random.random() < 0.6 else rating
        )
    if random.random() < 0.15:
        problems = replace(problems, marks=np.zeros_like(problems.marks))
    if random.random() < 0.4:
        submissions = replace(submissions, in_contest=np.zeros(len(submissions), bool))
    if random.random() < 0.1:
        untimed = replace(submissions, time=np.full(len(submissions), np.nan))
        return Course(course.students, problems, untimed)
    if not len(course.offers) and random.random() < 0.5:
        # First-term classes often fail to compile, which the larger sets hardly show.
        is_error = submissions.verdict == Verdict.CRASHED
        submissions = replace(
            submissions, verdict=np.where(is_error, Verdict.NOT_COMPILED, submissions.verdict)
        )
    return replace(course, problems=problems, submissions=submissions)


def _windows(course: Course, reads_offers: bool) -> Windows:
    timeline = Timeline(course if reads_offers else replace(course, offers=Offers()))
    is_target = not reads_offers and choose_scale(timeline.course) is Scale.RATED
    inputs = Inputs(timeline, Survey.of(timeline), Vocabulary())
    return inputs.for_training(unread=course.offers if is_target else None)
