"""Upsolve's tracers, run by the protocol: test students reach neither weights nor survey."""

from dataclasses import replace

import numpy as np

from benchmarks.courses import Split
from tracing.course import Course
from tracing.inputs import Inputs, Vocabulary
from tracing.paper import PaperConfig, fit_paper, trace_paper
from tracing.survey import Survey
from tracing.timeline import Timeline
from tracing.tracer import Trace, Tracer
from tracing.training import Schedule


def trace_test(tracer: Tracer, split: Split) -> Trace:
    return tracer.trace(split.test, tracer.trace(split.train).survey.for_newcomers())


def trained(course: Course) -> Tracer:
    return Tracer.starter().adapted(course)


def from_scratch(course: Course, epochs: int) -> Tracer:
    timeline, vocabulary = Timeline(course), Vocabulary.of(course)
    windows = Inputs(timeline, Survey.of(timeline), vocabulary).for_training()
    return Tracer.from_scratch([windows], vocabulary, Schedule(epochs=epochs))


def accept_chances(trace: Trace) -> np.ndarray:
    """One for each of the course's submissions, from the work before it."""
    timeline = trace.timeline
    sent = timeline.submissions[np.argsort(timeline.row[timeline.submissions])]
    return trace.p_accept(sent - 1, timeline.problem[sent])


def offer_chances(trace: Trace, with_offsets: bool = True) -> np.ndarray:
    """One for each of the course's offers, from the work before its round began."""
    offers = trace.timeline.course.offers
    position = trace.timeline.position_before(offers.student, offers.starts)
    return trace.p_solve(position, offers.problem, with_offsets)


def paper(split: Split, embed_problems: bool = True) -> tuple[np.ndarray, np.ndarray]:
    config = replace(PaperConfig(), embed_problems=embed_problems)
    return trace_paper(fit_paper(split.train, config), split.test)
