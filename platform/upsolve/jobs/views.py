from typing import Any

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRefresh

from upsolve.courses.access import Access, Rank, course_page
from upsolve.courses.models import Course
from upsolve.jobs.models import Job, ModelVersion
from upsolve.jobs.services import job_enqueue
from upsolve.jobs.versions import version_use


def _recent_jobs(course: Course) -> dict[str, Any]:
    jobs = list(course.jobs.all()[:8])
    return {"jobs": jobs, "is_busy": any(job.is_open for job in jobs)}


@course_page(Rank.ASSISTANT)
def models(request: HttpRequest, access: Access) -> HttpResponse:
    versions = list(access.course.model_versions.all())
    cards = [
        {"model": model, "versions": own, "uses_starter": not any(v.in_service for v in own)}
        for model in ModelVersion.Model.values
        for own in [[version for version in versions if version.model == model]]
    ]
    return access.render(request, "jobs/models.html", cards=cards, **_recent_jobs(access.course))


@course_page(Rank.ASSISTANT)
def progress(request: HttpRequest, access: Access) -> HttpResponse:
    context = _recent_jobs(access.course)
    if not context["is_busy"] and "HX-Request" in request.headers:
        return HttpResponseClientRefresh()
    return access.render(request, "jobs/_jobs.html", **context)


@course_page(Rank.INSTRUCTOR)
@require_POST
def train(request: HttpRequest, access: Access, model: str) -> HttpResponse:
    if model not in ModelVersion.Model.values:
        raise Http404
    job_enqueue(access.course, Job.Kind(f"train-{model}"), request.user)
    return redirect("models", access.course.slug)


@course_page(Rank.INSTRUCTOR)
@require_POST
def use_version(request: HttpRequest, access: Access, model: str, number: int) -> HttpResponse:
    if model not in ModelVersion.Model.values:
        raise Http404
    versions = access.course.model_versions
    version = get_object_or_404(versions.all(), model=model, number=number) if number else None
    version_use(access.course, model, version)
    job_enqueue(access.course, Job.Kind.REFRESH, request.user)
    messages.success(request, f"Now in service: {version or f'the starter {model} weights'}.")
    return redirect("models", access.course.slug)
