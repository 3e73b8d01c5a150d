"""Imports files into a course or the catalogue, all of them or none."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from typing import Any

from django.db import transaction
from django.utils import timezone

from tracing.course import Progress, no_progress
from upsolve.common.errors import UserError
from upsolve.common.judges import Judge
from upsolve.common.locks import exclusive
from upsolve.courses.models import Course
from upsolve.courses.services import audit, mark_stale
from upsolve.imports.contests import derived_tables
from upsolve.imports.files import File
from upsolve.imports.mapping import Mapping
from upsolve.imports.models import Import, SavedMapping
from upsolve.imports.reading import Reading
from upsolve.imports.report import Report
from upsolve.imports.storing.everything import stage
from upsolve.imports.storing.staging import Staging
from upsolve.imports.tables import Kind, Table, fail
from upsolve.problems.models import Contest, Problem
from upsolve.students.models import Student
from upsolve.submissions.models import Offer, Round, Submission


@dataclass(frozen=True)
class Options:
    origin: str = Import.Origin.FILE
    judge: str = ""  # whose ids the files use, where they do not say
    user: Any = None
    is_preview: bool = False
    drops_absent: bool = False
    covers_everyone: bool = True  # false when it is one student's work


@dataclass(frozen=True)
class Result:
    report: Report
    batch: Import | None = None  # None for a preview, or a sync or push that changed nothing


def reading_for(course: Course | None, chosen: Mapping | None = None) -> Reading:
    saved = SavedMapping.objects.filter(course=course.pk if course else None)
    return Reading({row.layout: Mapping(**row.mapping) for row in saved}, chosen or Mapping())


def import_files(
    course: Course | None,
    files: Sequence[File],
    options: Options = Options(),
    progress: Progress = no_progress,
    reading: Reading | None = None,
) -> Result:
    """A `course` that is not yet stored is created. None stands for the public catalogue."""
    reading, tables = reading or reading_for(course), []
    for done, file in enumerate(files):
        progress("Reading", done, len(files))
        tables += reading.tables(file)
        file.forget()
    result = import_tables(course, tables, ", ".join(f.name for f in files), options, progress)
    for layout, mapping in reading.used.items() if course and result.batch else ():
        saved = {"mapping": asdict(mapping)}
        SavedMapping.objects.update_or_create(course=course, layout=layout, defaults=saved)
    return result


def submissions_push(course: Course, rows: Sequence[dict[str, Any]]) -> Report:
    """From a course's own autograder. A row without a verdict is judged by its score."""
    groups: dict[bool, dict[int, dict[str, Any]]] = {True: {}, False: {}}
    for number, row in enumerate(rows, 1):
        if "verdict" not in row and "score" not in row:
            fail("The list", number, "it needs a verdict or a score")
        groups["verdict" in row][number] = row
    tables = [
        Table.of("The list", Kind.SUBMISSIONS, [*own.values()], own)
        for own in groups.values()
        if own
    ]
    return import_tables(course, tables, "Pushed to the API", Options(Import.Origin.PUSH)).report


def import_tables(
    course: Course | None,
    tables: Sequence[Table],
    name: str,
    options: Options = Options(),
    progress: Progress = no_progress,
) -> Result:
    if course and course.is_archived:
        raise UserError(f"{course} is archived. Reopen it in its settings first.")
    with importing(course):
        is_new = course is not None and _find_or_create(course)
        _discard_unpublished(course)  # what a killed import left
        batch = Import.objects.create(course=course, files=name, origin=options.origin)
        staging = Staging(course, batch, options.judge, options.is_preview)
        try:
            stage(staging, tables, options.drops_absent, progress)
            if not options.is_preview:
                _publish(staging, tables, options)
        finally:
            _discard_unpublished(course)
            if course and is_new and not batch.is_published:
                course.delete()
    return Result(staging.report, batch if batch.is_published else None)


@contextmanager
def importing(course: Course | None) -> Iterator[None]:
    """Also held by whatever deletes or merges the rows that an import refers to."""
    with exclusive(f"import-{course.slug}" if course else "catalogue"):
        yield


def _find_or_create(course: Course) -> bool:
    """Looks again under the lock, since another import may have created it meanwhile."""
    course.pk = Course.objects.filter(slug=course.slug).values_list("pk", flat=True).first()
    if course.pk is None:
        course.save()
        return True
    course.refresh_from_db(fields=["synced_at", "created_at", "salt"])
    return False


def _publish(staging: Staging, tables: Sequence[Table], options: Options) -> None:
    batch, course, report = staging.batch, staging.course, staging.report
    is_news = options.origin == Import.Origin.FILE or bool(
        report.kinds or staging.touches_everyone or staging.touched_students
    )
    with transaction.atomic():
        if is_news:
            Import.objects.filter(pk=batch.pk).update(is_published=True)
            _run_steps(staging)
        if course and is_news and any(_is_from_codeforces(t, options) for t in tables):
            staging.report = Report()
            stage(staging, derived_tables(course), False, no_progress)
            _run_steps(staging)
            staging.report = report
        if course:
            has_work = any(table.kind is Kind.SUBMISSIONS for table in tables)
            _update_course(staging, course, has_work and options.covers_everyone)
        if course and options.origin == Import.Origin.FILE:
            audit(course, options.user, "import", f"Import {batch.pk}. {report}")
        undo = staging.undo if options.origin == Import.Origin.FILE else None
        Import.objects.filter(pk=batch.pk).update(report=report.as_dict(), undo=undo)
    batch.is_published = is_news


def _is_from_codeforces(table: Table, options: Options) -> bool:
    names_it = (table.column("judge") == Judge.CODEFORCES).any()
    return table.kind is Kind.CONTESTS or names_it or options.judge == Judge.CODEFORCES


def _run_steps(staging: Staging) -> None:
    for step in staging.steps:
        step()
    staging.steps.clear()


def _update_course(staging: Staging, course: Course, is_sync: bool) -> None:
    if is_sync:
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
        for model in (Submission, Offer, Round, Contest, Student, Problem):
            model.with_unpublished.filter(batch__in=batches).delete()
        batches.delete()
