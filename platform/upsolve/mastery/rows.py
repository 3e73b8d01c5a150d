"""Turns a trace into the rows that pages read."""

from collections.abc import Iterator
from zoneinfo import ZoneInfo

import numpy as np
import safetensors.numpy
from django.utils import timezone

from tracing.portraits import Portraits
from tracing.profiles import mastery
from tracing.survey import EVERYONE
from tracing.tracer import Trace, Tracer
from upsolve.courses.models import Course
from upsolve.mastery.activity import activity_fields
from upsolve.mastery.loading import Loaded
from upsolve.mastery.models import SKILL_RECORD, Mastery, Tracing
from upsolve.mastery.references import choose_references, reference_difficulties


def survey_row(
    course: Course,
    loaded: Loaded,
    tracer: Tracer,
    trace: Trace,
    version: int,
    earlier: Tracing | None,
) -> Tracing:
    survey, timeline, size = trace.survey, trace.timeline, len(loaded.bank)
    sent = timeline.submissions
    first_attempts = sent[timeline.earlier_submissions[sent] == 0]
    solves = sent[timeline.success[sent]]
    solves = solves[
        np.unique(timeline.pair(solves, timeline.problem[solves]), return_index=True)[1]
    ]
    problems = {
        "id": loaded.bank.ids,
        "difficulty": survey.difficulty.T,
        "variance": survey.variance.T,
        "vectors": tracer.problem_vectors(loaded.course.problems, survey),
        "attempted": np.bincount(timeline.problem[first_attempts], minlength=size),
        "solved": np.bincount(timeline.problem[solves], minlength=size),
        "misfit": trace.misfit(),
    }
    # A new model moves every number anyway, so that is when reference sets are chosen afresh.
    kept = earlier.references if earlier and earlier.version == version else {}
    return Tracing(
        course=course,
        revision=course.revision,
        submission_count=len(loaded.work),
        version=version,
        scale=survey.scale.name,
        curve=trace.curve,
        references=choose_references(
            loaded.bank, survey.difficulty[EVERYONE], problems["attempted"], kept
        ),
        survey=survey.to_bytes(),
        problems=_packed(**problems),
    )


def mastery_rows(
    course: Course, loaded: Loaded, trace: Trace, references: dict[str, list[int]]
) -> Iterator[Mastery]:
    portraits, bank = Portraits(trace), loaded.bank
    if not (profiles := portraits.profiles()):
        return
    overall_set, *skill_sets = reference_difficulties(
        bank, trace.survey.difficulty[EVERYONE], references
    )
    ability, variance = np.array([(p.ability, p.variance) for p in profiles]).T
    records = np.zeros((len(profiles), len(bank.skills)), SKILL_RECORD)
    records["skill"] = skill_ids = np.array([skill.pk for skill in bank.skills], np.int64)
    records["offset"] = [profile.offsets for profile in profiles]
    records["variance"] = [profile.offset_variances for profile in profiles]
    records["evidence"] = [profile.evidence for profile in profiles]
    for index, reference in enumerate(skill_sets):
        level = ability + records["offset"][:, index]
        records["mastery"][:, index] = mastery(level, variance, reference, trace.curve)
    overall = mastery(ability, variance, overall_set, trace.curve)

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
