from typing import Any, ClassVar, Self, TypeVar

from django.db import models

from upsolve.courses.models import Course


class Import(models.Model):
    """One run of an import. The rows it adds stay out of sight until it is published."""

    course = models.ForeignKey(Course, models.CASCADE, null=True, related_name="imports")
    files = models.TextField()
    report = models.JSONField(default=dict)
    is_published = models.BooleanField(default=False)
    started_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return f"{self.files} ({self.started_at:%Y-%m-%d %H:%M})"


Row = TypeVar("Row", bound=models.Model)


class PublishedManager(models.Manager[Row]):
    def get_queryset(self) -> models.QuerySet[Row]:
        return super().get_queryset().exclude(batch__in=Import.objects.filter(is_published=False))


class Imported(models.Model):
    # Not indexed: only clearing away a failed import looks rows up by it.
    batch = models.ForeignKey(
        Import, models.RESTRICT, null=True, editable=False, db_index=False, related_name="+"
    )

    objects: ClassVar[PublishedManager[Self]] = PublishedManager()
    with_unpublished: ClassVar[models.Manager[Any]] = models.Manager()

    class Meta:
        abstract = True
