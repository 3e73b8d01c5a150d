import polars as pl
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect

from upsolve.common.frames import to_csv
from upsolve.courses.access import INSTRUCTORS, Access
from upsolve.courses.exports import as_download
from upsolve.courses.pages import action, back, form_page, page, page_of, show, valid
from upsolve.imports import uploads
from upsolve.imports.forms import MappingForm, SourceForm
from upsolve.imports.models import Source
from upsolve.imports.sources import source_add, source_sync
from upsolve.imports.undo import import_undo, undoable
from upsolve.jobs.models import Job


@page()
def data(request: HttpRequest, access: Access) -> HttpResponse:
    course = access.course
    done = course.imports.filter(is_published=True).defer("undo").order_by("-id")
    return show(
        request, access, "imports/data.html", form=SourceForm(), sources=course.sources.all(),
        page=page_of(request, done, 15), waiting=course.uploads.filter(result=None),
        unread=course.handles.exclude(error="").select_related("student")[:50],
        job=course.jobs.filter(kind=Job.Kind.SYNC, state__in=Job.OPEN).first(),
    )  # fmt: skip


@action()
def send(request: HttpRequest, access: Access) -> HttpResponse:
    upload = uploads.upload_add(access.course, access.user, request.FILES.getlist("files"))
    return redirect("upload", access.course.slug, upload.pk)


@form_page(INSTRUCTORS)
def upload(request: HttpRequest, access: Access, pk: int) -> HttpResponse:
    course, upload = access.course, get_object_or_404(access.course.uploads.all(), pk=pk)
    if upload.result_id:
        return redirect("import", course.slug, upload.result_id)
    if "discard" in request.POST:
        uploads.upload_discard(upload)
        return redirect("data", course.slug)
    forms = [MappingForm(request.POST or None, layout) for layout in upload.layouts]
    if "import" in request.POST:
        uploads.upload_rerun(
            upload, access.user, Job.Kind.IMPORT, drops_absent="drop" in request.POST
        )
    elif request.method == "POST":
        mappings = {form.prefix: form.mapping() for form in forms if valid(form)}
        uploads.upload_rerun(
            upload, access.user, Job.Kind.PREVIEW, mappings=upload.mappings | mappings
        )
    else:
        job = uploads.latest_job(upload)
        upload.refresh_from_db()  # the job may have ended since it was read
        if upload.result_id:
            return redirect("import", course.slug, upload.result_id)
        forms = [MappingForm(None, layout) for layout in upload.layouts]
        absent = (upload.preview or {}).get("names", {}).get("Not on this roster")
        return show(
            request,
            access,
            "imports/upload.html",
            upload=upload,
            job=job,
            forms=forms,
            report=upload.preview,
            absent=absent,
        )
    return redirect("upload", course.slug, pk)


@form_page()
def report(request: HttpRequest, access: Access, pk: int) -> HttpResponse:
    batch = get_object_or_404(access.course.imports.filter(is_published=True), pk=pk)
    if request.method == "POST":
        import_undo(access.course, batch, access.user)
        messages.success(request, "The import has been undone.")
        return redirect("data", access.course.slug)
    if "csv" in request.GET:
        rows = [
            (p["file"], row, p["reason"]) for p in batch.report["left_out"] for row in p["rows"]
        ]
        return as_download(
            f"left-out-{pk}", to_csv(pl.DataFrame(rows, ["file", "row", "reason"], orient="row"))
        )
    return show(
        request,
        access,
        "imports/import.html",
        batch=batch,
        report=batch.report,
        may_undo=batch == undoable(access.course),
    )


@action()
def add_source(request: HttpRequest, access: Access) -> HttpResponse:
    source = source_add(
        Source(course=access.course, **valid(SourceForm(request.POST))), access.user
    )
    return back(request, f"{source} has been added.")


@action()
def change_source(request: HttpRequest, access: Access, pk: int) -> HttpResponse:
    source = get_object_or_404(access.course.sources.all(), pk=pk)
    if "remove" in request.POST:
        source.delete()
    else:
        source_sync(source, access.user, from_the_start="whole" in request.POST)
    return back(request)
