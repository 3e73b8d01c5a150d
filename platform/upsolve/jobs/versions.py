"""Stores a course's model files, and chooses which is in service."""

import hashlib
from collections.abc import Callable
from functools import partial

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import Max

from upsolve.common.errors import UserError
from upsolve.courses.models import Course
from upsolve.courses.services import mark_stale
from upsolve.jobs.models import ModelVersion


def version_add(
    course: Course, model: str, data: bytes, summary: str, trained_until: float | None = None
) -> ModelVersion:
    """The file is whole before any row names it."""
    versions = course.model_versions.filter(model=model)
    number = (versions.aggregate(last=Max("number"))["last"] or 0) + 1
    name = default_storage.get_available_name(f"models/{course.pk}/{model}-{number}.safetensors")
    try:
        name = default_storage.save(name, ContentFile(data))
    except OSError as error:
        default_storage.delete(name)
        raise UserError(f"The new model could not be stored: {error.strerror}.") from None
    version = course.model_versions.create(
        model=model,
        number=number,
        file=name,
        sha256=hashlib.sha256(data).hexdigest(),
        summary=summary,
        trained_until=trained_until,
    )
    version_use(course, model, version)
    return version


@transaction.atomic
def version_use(course: Course, model: str, version: ModelVersion | None) -> None:
    """None goes back to the starter weights."""
    versions = course.model_versions.filter(model=model)
    versions.update(in_service=False)
    if version:
        versions.filter(pk=version.pk).update(in_service=True, fault="")
    mark_stale(course)


def version_choose(course: Course, model: str, number: int) -> ModelVersion | None:
    """An instructor's choice. 0 is the starter."""
    version = course.model_versions.filter(model=model, number=number).first()
    if model not in ModelVersion.Model.values or (number and not version):
        raise UserError(f"There is no version {number} of {model}.")
    version_use(course, model, version)
    return version


def versions_delete(course: Course, model: str) -> None:
    for version in course.model_versions.filter(model=model):
        transaction.on_commit(partial(default_storage.delete, version.file.name))
        version.delete()


def version_in_service(course: Course, model: str) -> ModelVersion | None:
    return course.model_versions.filter(model=model, in_service=True).first()


def load_in_service[Loaded](
    course: Course, model: str, parse: Callable[[bytes], Loaded], starter: Callable[[], Loaded]
) -> tuple[Loaded, ModelVersion | None]:
    """A file that will not load is kept and marked, and the version before it takes over."""
    while version := version_in_service(course, model):
        try:
            with version.file.open("rb") as file:
                data = file.read()
            if hashlib.sha256(data).hexdigest() != version.sha256:
                raise ValueError("its contents have changed since it was saved")
            return parse(data), version
        except (FileNotFoundError, ValueError) as error:
            cause = "it is missing" if isinstance(error, OSError) else error
            version.fault = f"The file would not load: {cause}."
            version.save(update_fields=["fault"])
            earlier = course.model_versions.filter(model=model, number__lt=version.number, fault="")
            version_use(course, model, earlier.first())
    return starter(), None
