from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django_htmx.http import HttpResponseClientRefresh

from upsolve.courses.access import MEMBERS, Access
from upsolve.courses.pages import action, back, page, show
from upsolve.jobs.models import Job, ModelVersion
from upsolve.jobs.services import job_cancel, job_enqueue
from upsolve.jobs.versions import version_choose


@page()
def models(request: HttpRequest, access: Access) -> HttpResponse:
    versions = list(access.course.model_versions.all())
    cards = [
        {"model": model, "versions": own, "uses_starter": not any(v.in_service for v in own)}
        for model in ModelVersion.Model.values
        for own in [[version for version in versions if version.model == model]]
    ]
    return show(
        request, access, "jobs/models.html", cards=cards, jobs=access.course.jobs.all()[:12]
    )


@page(projectable=True)
def progress(request: HttpRequest, access: Access, pk: int) -> HttpResponse:
    """Polled by any page that shows a job, which reloads once the job has ended."""
    job = get_object_or_404(access.course.jobs.all(), pk=pk)
    return (
        show(request, access, "jobs/_progress.html", job=job)
        if job.is_open
        else HttpResponseClientRefresh()
    )


@page(MEMBERS, projectable=True)
def freshness(request: HttpRequest, access: Access) -> HttpResponse:
    """Polled by a page that was drawn from figures older than the course's data."""
    last = access.course.jobs.filter(kind=Job.Kind.REFRESH).first()
    failure = last.message if last and last.state == Job.State.FAILED else ""
    return show(request, access, "jobs/_freshness.html", failure=failure)


@action()
def cancel(request: HttpRequest, access: Access, pk: int) -> HttpResponse:
    job_cancel(get_object_or_404(access.course.jobs.all(), pk=pk))
    return back(request)


@action()
def train(request: HttpRequest, access: Access, model: str) -> HttpResponse:
    if model not in ModelVersion.Model.values:
        raise Http404
    job_enqueue(access.course, Job.Kind(f"train-{model}"), request.user)
    return redirect("models", access.course.slug)


@action()
def use_version(request: HttpRequest, access: Access, model: str, number: int) -> HttpResponse:
    version = version_choose(access.course, model, number)
    messages.success(request, f"Now in service: {version or f'the starter {model} weights'}.")
    return redirect("models", access.course.slug)
