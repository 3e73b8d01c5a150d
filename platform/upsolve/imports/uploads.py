"""An upload is previewed by one job and imported by another. Then its files are deleted."""

import secrets
from collections.abc import Sequence
from typing import Any

from django.core.files.storage import default_storage
from django.core.files.uploadedfile import UploadedFile
from django.db import transaction

from tracing.course import Progress
from upsolve.common.errors import UserError
from upsolve.courses.models import Course
from upsolve.imports.files import MAX_BYTES, File
from upsolve.imports.mapping import Mapping
from upsolve.imports.models import Upload
from upsolve.imports.services import Options, Result, import_files, reading_for
from upsolve.jobs.models import Job
from upsolve.jobs.services import job_enqueue


def upload_add(
    course: Course, user: Any, files: Sequence[UploadedFile], previews: bool = True
) -> Upload:
    if not files:
        raise UserError("Choose a file first.")
    if sum(file.size or 0 for file in files) > MAX_BYTES:
        raise UserError(f"An upload may hold {MAX_BYTES >> 20} MB.")
    try:
        stored = [
            (f.name, default_storage.save(f"uploads/{secrets.token_hex(16)}", f)) for f in files
        ]
    except OSError as error:
        raise UserError(f"The upload could not be stored: {error.strerror}.") from None
    upload = course.uploads.create(user=user, files=stored)
    job_enqueue(course, Job.Kind.PREVIEW if previews else Job.Kind.IMPORT, user, upload.pk)
    return upload


def latest_job(upload: Upload) -> Job | None:
    kinds = Job.Kind.PREVIEW, Job.Kind.IMPORT
    return upload.course.jobs.filter(kind__in=kinds, target=upload.pk).first()


@transaction.atomic
def upload_rerun(upload: Upload, user: Any, kind: str, **changes: Any) -> Job:
    """`changes` may give `mappings` and `drops_absent`."""
    job = latest_job(upload)
    if upload.result or (job and job.is_open):
        raise UserError("This upload has been imported, or is being read.")
    Upload.objects.filter(pk=upload.pk).update(**changes, user=user)
    return job_enqueue(upload.course, kind, user, upload.pk)


def upload_discard(upload: Upload) -> None:
    _delete_files(upload)
    upload.delete()


def preview(course: Course, progress: Progress, upload_id: int) -> str:
    return f"{_run(course, progress, upload_id, is_preview=True).report} Nothing is stored yet."


def run_import(course: Course, progress: Progress, upload_id: int) -> str:
    return str(_run(course, progress, upload_id, is_preview=False).report)


def _run(course: Course, progress: Progress, upload_id: int, is_preview: bool) -> Result:
    row = course.uploads.filter(pk=upload_id, result=None)
    if not (upload := row.first()):
        raise UserError("The upload has been imported or discarded.")
    reading, files = reading_for(course), []
    reading.saved |= {layout: Mapping(**chosen) for layout, chosen in upload.mappings.items()}
    row.update(preview=None)
    for name, stored in upload.files:
        with default_storage.open(stored) as stream:
            files.append(File.of(name, stream))
    options = Options(user=upload.user, is_preview=is_preview, drops_absent=upload.drops_absent)
    try:
        result = import_files(course, files, options, progress, reading)
    finally:
        # Kept on failure too: correcting them is how most failures are put right.
        row.update(layouts=list({layout["layout"]: layout for layout in reading.layouts}.values()))
    row.update(preview=result.report.as_dict() if is_preview else None, result=result.batch)
    if result.batch:
        _delete_files(upload)
    return result


def _delete_files(upload: Upload) -> None:
    for _, stored in upload.files:
        default_storage.delete(stored)
