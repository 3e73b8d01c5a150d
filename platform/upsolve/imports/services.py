"""Imports files into a course or the catalogue, all of them or none."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import polars as pl
from django.db import transaction
from django.utils import timezone

from tracing.course import Progress, no_progress
from upsolve.common.errors import UserError
from upsolve.common.locks import exclusive
from upsolve.courses.models import Course
from upsolve.courses.services import mark_stale
from upsolve.imports.layouts import Kind, read_records
from upsolve.imports.models import Import
from upsolve.imports.storing.problems import store_problems, store_twins
from upsolve.imports.storing.rounds import store_rounds
from upsolve.imports.storing.staging import Staging, with_ids
from upsolve.imports.storing.students import join_sections, store_students
from upsolve.imports.storing.submissions import store_submissions
from upsolve.imports.tables import read_table
from upsolve.problems.models import Problem
from upsolve.students.models import Student
from upsolve.submissions.models import Offer, Round, Submission

Records = dict[Kind, list[pl.DataFrame]]


@dataclass(frozen=True)
class Report:
    """Counts of the files' rows. A skipped row was already stored, or repeats another."""

    added: int
    updated: int
    skipped: int
    notes: list[str]

    def __str__(self) -> str:
        return f"Rows: {self.added:,} added, {self.updated:,} updated, {self.skipped:,} unchanged."


def import_files(
    course: Course | None, paths: Sequence[Path], judge: str = "", progress: Progress = no_progress
) -> Report:
    """A `course` that is not yet stored is created. None stands for the public catalogue."""
    records: Records = defaultdict(list)
    notes = []
    for done, path in enumerate(paths):
        progress("Reading", done, len(paths))
        table = read_table(path)
        kind, rows = read_records(table, course.time_zone if course else "UTC")
        if course is None and kind is not Kind.PROBLEMS:
            raise UserError(f"{path.name} holds {kind}, and the catalogue takes only problems.")
        records[kind].append(rows)
        notes += [f"{path.name}: {note}" for note in dict.fromkeys(table.notes)]

    with exclusive(f"import-{course.slug}" if course else "catalogue"):
        is_new = course is not None and _find_or_create(course)
        _discard_unpublished(course)  # what a killed import left
        batch = Import.objects.create(course=course, files=", ".join(path.name for path in paths))
        try:
            staging = Staging(course, batch, judge)
            _stage(staging, records, progress)
            total = sum(len(rows) for files in records.values() for rows in files)
            report = Report(
                staging.added, staging.updated, total - staging.added - staging.updated, notes
            )
            _publish(staging, report, Kind.SUBMISSIONS in records)
        except BaseException:
            _discard_unpublished(course)
            if course and is_new:
                course.delete()
            raise
    return report


def _find_or_create(course: Course) -> bool:
    """Looks again under the lock, since another import may have created it meanwhile."""
    course.pk = Course.objects.filter(slug=course.slug).values_list("pk", flat=True).first()
    if course.pk is None:
        course.save()
        return True
    course.refresh_from_db(fields=["synced_at", "created_at"])
    return False


def _stage(staging: Staging, records: Records, progress: Progress) -> None:
    def together(kind: Kind) -> pl.DataFrame | None:
        return pl.concat(records[kind]) if kind in records else None

    submissions = records.get(Kind.SUBMISSIONS, [])
    work = submissions + records.get(Kind.ROUNDS, [])

    def mentioned(column: str) -> list[str]:
        return [key for rows in work for key in rows[column].unique(maintain_order=True)]

    steps = len(submissions) + 2
    progress("Storing", 0, steps)
    ids = {"problem": store_problems(staging, together(Kind.PROBLEMS), mentioned("problem"))}
    if staging.course is None:
        return
    ids["student"] = store_students(staging, together(Kind.STUDENTS), mentioned("student"))
    if (twins := together(Kind.TWINS)) is not None:
        store_twins(staging, twins)
    for done, rows in enumerate(submissions, 1):
        progress("Storing", done, steps)
        rows = with_ids(rows, **ids)
        store_submissions(staging, rows)
        join_sections(
            staging, rows.select("student_id", "section").drop_nulls().unique().rows(), moves=False
        )
    progress("Storing", steps - 1, steps)
    if (rounds := together(Kind.ROUNDS)) is not None:
        store_rounds(staging, with_ids(rounds, **ids))


@transaction.atomic
def _publish(staging: Staging, report: Report, has_submissions: bool) -> None:
    Import.objects.filter(pk=staging.batch.pk).update(is_published=True, report=asdict(report))
    for step in staging.steps:
        step()
    if not (course := staging.course):
        return
    if has_submissions:
        ended = course.rounds.filter(ends_at__lte=timezone.now())
        if course.synced_at:
            ended = ended.filter(ends_at__gt=course.synced_at)
        staging.touches_everyone |= ended.exists()
        course.synced_at = timezone.now()
    course.save(update_fields=["synced_at", "time_zone"])
    if staging.touches_everyone or staging.touched_students:
        mark_stale(course, None if staging.touches_everyone else staging.touched_students)


@transaction.atomic
def _discard_unpublished(course: Course | None) -> None:
    batches = Import.objects.filter(course=course, is_published=False)
    if batches.exists():
        for model in (Submission, Offer, Round, Student, Problem):
            model.with_unpublished.filter(course=course, batch__in=batches).delete()
        batches.delete()
