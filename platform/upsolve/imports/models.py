from functools import cache
from typing import Any, ClassVar, Self

from django.conf import settings
from django.db import models

from upsolve.common.encoding import ExactEncoder
from upsolve.common.judges import Judge
from upsolve.courses.models import Course


class Import(models.Model):
    """One run of an import. The rows it adds stay out of sight until it is published."""

    class Origin(models.TextChoices):
        FILE = "file"
        SYNC = "sync"
        PUSH = "push"

    course = models.ForeignKey(Course, models.CASCADE, null=True, related_name="imports")
    origin = models.CharField(max_length=8, choices=Origin, default=Origin.FILE)
    files = models.TextField()
    report = models.JSONField(default=dict)
    undo = models.JSONField(null=True, encoder=ExactEncoder, help_text="What it changed.")
    is_published = models.BooleanField(default=False)
    is_undone = models.BooleanField(default=False)
    started_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return f"{self.files} ({self.started_at:%Y-%m-%d %H:%M})"


class Upload(models.Model):
    """Files sent to the server. They are kept only until they are imported or discarded."""

    course = models.ForeignKey(Course, models.CASCADE, related_name="uploads")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    files = models.JSONField(help_text="Pairs of the name given and the name in storage.")
    mappings = models.JSONField(default=dict, help_text="The user's choices, by layout.")
    drops_absent = models.BooleanField(default=False)
    layouts = models.JSONField(default=list, help_text="The plain tables that were found.")
    preview = models.JSONField(null=True)
    result = models.OneToOneField(Import, models.SET_NULL, null=True, related_name="upload")
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return ", ".join(name for name, _ in self.files)


class SavedMapping(models.Model):
    """How the user said to read tables with one set of headings."""

    course = models.ForeignKey(Course, models.CASCADE, related_name="mappings")
    layout = models.CharField(max_length=64)
    mapping = models.JSONField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["course", "layout"], name="one_mapping")]

    def __str__(self) -> str:
        return self.layout


class Source(models.Model):
    """A judge that a course syncs with."""

    course = models.ForeignKey(Course, models.CASCADE, related_name="sources")
    judge = models.CharField(max_length=32, choices=Judge)
    address = models.CharField(
        max_length=300, blank=True, help_text="For DOMjudge, or a DMOJ of your own."
    )
    contest = models.CharField(
        max_length=100, blank=True, help_text="For DOMjudge: the contest's id."
    )
    token = models.CharField(
        max_length=300, blank=True, help_text="DMOJ's API token, or DOMjudge's user:password."
    )
    recommends_catalogue = models.BooleanField(
        "recommend from the whole Codeforces problem set", default=False
    )
    synced_at = models.DateTimeField("last good sync", null=True, editable=False)
    tried_at = models.DateTimeField(null=True, editable=False)
    pass_began = models.DateTimeField(null=True, editable=False)  # set while a sync is under way
    catalogue_at = models.DateTimeField(null=True, editable=False)
    error = models.TextField("last error", blank=True, editable=False)

    class Meta:
        ordering = ["id"]
        constraints = [
            models.UniqueConstraint(fields=["course", "judge", "contest"], name="one_source")
        ]

    def __str__(self) -> str:
        return f"{self.get_judge_display()} {self.contest}".strip()

    def handles(self) -> models.QuerySet[Any]:
        return self.course.handles.filter(judge=self.judge, student__is_dropped=False)


class JudgeTurn(models.Model):
    """When a judge may next be called."""

    host = models.CharField(max_length=300, primary_key=True)
    next_at = models.DateTimeField()

    def __str__(self) -> str:
        return self.host


class PublishedManager[Row: models.Model](models.Manager[Row]):
    def get_queryset(self) -> models.QuerySet[Row]:
        return _published(self.model).all()


@cache
def _published[Row: models.Model](model: type[Row]) -> models.QuerySet[Row]:
    """Built once and copied, since building this takes longer than most queries do to run."""
    return models.QuerySet(model).exclude(batch__in=Import.objects.filter(is_published=False))


class Imported(models.Model):
    batch = models.ForeignKey(Import, models.RESTRICT, null=True, editable=False, related_name="+")

    objects: ClassVar[PublishedManager[Self]] = PublishedManager()
    with_unpublished: ClassVar[models.Manager[Any]] = models.Manager()

    class Meta:
        abstract = True
