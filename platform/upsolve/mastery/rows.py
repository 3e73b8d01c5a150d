"""Turns a trace into the rows that pages read."""

from collections.abc import Iterator
from zoneinfo import ZoneInfo

import numpy as np
import polars as pl
import safetensors.numpy
from django.utils import timezone

from tracing.course import Progress, Verdict
from tracing.folds import EVERYONE
from tracing.portraits import Portraits
from tracing.profiles import mastery
from tracing.tracer import Trace, Tracer, misfit
from upsolve.courses.models import Course
from upsolve.mastery.activity import activity_fields
from upsolve.mastery.loading import Loaded
from upsolve.mastery.models import SKILL_RECORD, Mastery, Tracing
from upsolve.mastery.references import choose_references, reference_difficulties


def course_rows(
    course: Course,
    parts: list[Loaded],
    tracer: Tracer,
    version: int,
    earlier: Tracing | None,
    progress: Progress,
) -> tuple[Tracing, list[Mastery]]:
    bank, masteries = parts[0].bank, []
    attempted, solved = np.sum([_students_by_problem(part) for part in parts], axis=0)
    # A new model moves every number anyway, so that is when reference sets are chosen afresh.
    references = earlier.references if earlier and earlier.version == version else {}
    surprises, traces = np.zeros((2, len(bank))), tracer.trace_parts([p.course for p in parts])
    for done, part in enumerate(parts):
        progress("Tracing mastery", done, len(parts))
        trace = next(traces)
        survey, curves = trace.survey, trace.curves
        references = choose_references(bank, survey.placed[EVERYONE], attempted, references)
        masteries += list(mastery_rows(course, part, trace, references))
        surprises += trace.surprises()
        del trace  # before the next is made
    problems = _packed(
        id=bank.ids,
        difficulty=survey.placed.T,
        variance=survey.variance.T,
        vectors=tracer.problem_vectors(parts[0].course.problems, survey),
        attempted=attempted,
        solved=solved,
        misfit=misfit(surprises),
    )
    tracing = Tracing(
        course=course,
        revision=course.revision,
        submission_count=sum(len(part.work) for part in parts),
        version=version,
        scale=survey.scale.name,
        curve=np.array(curves).tolist(),
        references=references,
        survey=survey.to_bytes(),
        problems=problems,
    )
    return tracing, masteries


def _students_by_problem(part: Loaded) -> list[np.ndarray]:
    """How many tried each problem, and how many solved it."""
    is_solved = (pl.col("verdict") == Verdict.ACCEPTED).any()
    pairs = part.work.filter("counts").group_by("student", "problem").agg(is_solved)
    tried, size = pairs["problem"].to_numpy(), len(part.bank)
    return [
        np.bincount(rows, minlength=size) for rows in (tried, tried[pairs["verdict"].to_numpy()])
    ]


def mastery_rows(
    course: Course, loaded: Loaded, trace: Trace, references: dict[str, list[int]]
) -> Iterator[Mastery]:
    portraits, bank = Portraits(trace), loaded.bank
    if not (profiles := portraits.profiles()):
        return
    overall_set, *skill_sets = reference_difficulties(
        bank, trace.survey.placed[EVERYONE], references
    )
    curve = trace.curves.of(EVERYONE)
    ability, variance = np.array([(p.ability, p.variance) for p in profiles]).T
    records = np.zeros((len(profiles), len(bank.skills)), SKILL_RECORD)
    records["skill"] = skill_ids = np.array([skill.pk for skill in bank.skills], np.int64)
    records["offset"] = [profile.offsets for profile in profiles]
    records["variance"] = [profile.offset_variances for profile in profiles]
    records["evidence"] = [profile.evidence for profile in profiles]
    for index, reference in enumerate(skill_sets):
        level = ability + records["offset"][:, index]
        records["mastery"][:, index] = mastery(level, variance, reference, curve)
    overall = mastery(ability, variance, overall_set, curve)

    utc_offset = timezone.now().astimezone(ZoneInfo(course.time_zone)).utcoffset()
    histories = portraits.histories(utc_offset.total_seconds() if utc_offset else 0)
    activities = activity_fields(loaded, trace, course.time_zone)
    for index, profile in enumerate(profiles):
        yield Mastery(
            student_id=int(loaded.student_ids[index]),
            course=course,
            ability=profile.ability,
            variance=profile.variance,
            evidence=profile.attempted,
            overall=float(overall[index]),
            skills=records[index].tobytes(),
            history=_packed(skill=skill_ids, **vars(histories[index])),
            **activities[index],
        )


def _packed(**arrays: np.ndarray) -> bytes:
    return safetensors.numpy.save({name: np.ascontiguousarray(a) for name, a in arrays.items()})
