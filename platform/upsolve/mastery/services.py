"""Brings a course's stored mastery up to date, and answers questions about single attempts."""

import numpy as np
import safetensors.numpy
from django.db import transaction

from tracing.course import Progress, no_progress
from tracing.survey import Survey
from tracing.tracer import Tracer
from upsolve.common import frames
from upsolve.common.errors import UserError
from upsolve.common.locks import exclusive
from upsolve.courses.models import Course
from upsolve.estimates.services import estimates_refresh
from upsolve.jobs.device import best_device
from upsolve.jobs.models import Job, ModelVersion
from upsolve.jobs.services import job_enqueue
from upsolve.jobs.versions import load_in_service
from upsolve.mastery.loading import Loaded, load, parts_of
from upsolve.mastery.models import Mastery, Tracing
from upsolve.mastery.rows import course_rows, mastery_rows
from upsolve.problems.bank import bank_of
from upsolve.submissions.models import Submission

MODEL = ModelVersion.Model.TRACING
# Problems are surveyed again once the submissions have grown by this share.
RESURVEY_SHARE = 0.02
_MOST_TO_TRACE_ALONE = 500


def tracer_in_service(course: Course) -> tuple[Tracer, ModelVersion | None]:
    tracer, version = load_in_service(course, MODEL, Tracer.from_bytes, Tracer.starter)
    return tracer.to(best_device()), version


def refresh(course: Course, progress: Progress = no_progress) -> str:
    """Does nothing if the course is unchanged, and rereads only the students it has to."""
    with exclusive(f"refresh-{course.pk}"):
        course.refresh_from_db()
        if not course.is_stale:
            return "Already up to date."
        tracer, version = tracer_in_service(course)
        stored = Tracing.objects.filter(course=course).first()
        students = _only_changed_students(course, stored) if stored else None
        notice = estimates_refresh(course, progress) if students is None else ""
        # Read before the data: a change that lands meanwhile then leaves the course stale.
        revision = course.revision
        if not len(bank_of(course)):
            _forget(course, revision)
            return "The course has no problems yet."
        progress("Reading submissions", 0, 1)
        if stored and students is not None:
            loaded = load(course, students)
            trace, tracing = tracer.trace(loaded.course, _stored_survey(stored, loaded)), stored
            masteries = list(mastery_rows(course, loaded, trace, stored.references))
        else:
            parts, number = (
                [load(course, part) for part in parts_of(course)],
                version.number if version else 0,
            )
            tracing, masteries = course_rows(course, parts, tracer, number, stored, progress)
        with transaction.atomic():
            if tracing is not stored:
                tracing.save()
                job_enqueue(course, Job.Kind.REVIEW)
            # A student may have been merged away meanwhile.
            kept = set(course.students.values_list("pk", flat=True))
            frames.upsert(Mastery, [row for row in masteries if row.student_id in kept])
            Course.objects.filter(pk=course.pk).update(traced_revision=revision)
        course.traced_revision = revision
    return f"Traced {len(masteries):,} of {course.students.count():,} students. {notice}".strip()


@transaction.atomic
def _forget(course: Course, revision: int) -> None:
    for model in (Mastery, Tracing):
        model.objects.filter(course=course).delete()
    Course.objects.filter(pk=course.pk).update(traced_revision=revision)
    course.traced_revision = revision


def _only_changed_students(course: Course, stored: Tracing) -> list[int] | None:
    surveyed = safetensors.numpy.load(bytes(stored.problems))["id"]
    if course.shared_revision > stored.revision or not np.array_equal(
        surveyed, bank_of(course).ids
    ):
        return None
    if Submission.with_unpublished.filter(course=course).count() > stored.submission_count * (
        1 + RESURVEY_SHARE
    ):
        return None
    students = list(
        course.students.filter(revision__gt=course.traced_revision).values_list("pk", flat=True)
    )
    return students if len(students) <= _MOST_TO_TRACE_ALONE else None


def _stored_survey(tracing: Tracing, loaded: Loaded) -> Survey:
    if not np.array_equal(safetensors.numpy.load(bytes(tracing.problems))["id"], loaded.bank.ids):
        raise UserError("The course's problems changed while it was being read. Try again.")
    return Survey.from_bytes(bytes(tracing.survey))


def predict(
    course: Course, students: list[str], problem_ids: np.ndarray, at: np.ndarray, progress: Progress
) -> tuple[np.ndarray, np.ndarray]:
    """`p_solve` and `p_accept`, from each student's history strictly before `at` (NaN for all)."""
    tracer = tracer_in_service(course)[0]
    refresh(course, progress)
    ids, stored = (
        dict(course.students.values_list("key", "pk")),
        Tracing.objects.filter(course=course).first(),
    )
    wanted, chances = {ids[key] for key in students}, np.zeros((2, len(students)))
    parts = [[*wanted.intersection(part or wanted)] for part in parts_of(course)]
    for done, part in enumerate(parts):
        progress("Predicting", done, len(parts))
        if part and stored:
            loaded = load(course, part)
            trace = tracer.trace(loaded.course, _stored_survey(stored, loaded))
            index = {key: row for row, key in enumerate(loaded.course.students)}
            asked = np.array([index.get(key, -1) for key in students], int)
            rows = np.flatnonzero(asked >= 0)
            position = trace.timeline.position_before(
                asked[rows], np.nan_to_num(at[rows], nan=np.inf)
            )
            problems = loaded.bank.main_rows(problem_ids[rows])
            chances[1, rows] = trace.p_accept(position, problems)  # first: it finds the levels too
            chances[0, rows] = trace.p_solve(position, problems)
            del trace  # before the next is made
    return chances[0], chances[1]
