from django.conf import settings
from django.db import models

from upsolve.courses.models import Course


class Job(models.Model):
    """The truth about a piece of background work. A queue message carries only its id."""

    class Kind(models.TextChoices):
        REFRESH = "refresh", "Refresh mastery"
        ESTIMATE = "estimate", "Estimate difficulty"
        PREVIEW = "preview", "Preview an upload"
        IMPORT = "import", "Import an upload"
        SYNC = "sync", "Sync with a judge"
        ENCODE = "encode", "Estimate with C-BERT"
        REVIEW = "review", "Check accuracy and draw the map"
        TRAIN_TRACING = "train-tracing", "Retrain tracing"
        TRAIN_DIFFICULTY = "train-difficulty", "Retrain difficulty"

    class State(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        DONE = "done"
        FAILED = "failed"
        CANCELLED = "cancelled"

    OPEN = (State.QUEUED, State.RUNNING)

    class Queue(models.TextChoices):
        SHORT = "short"
        GPU = "gpu"

    course = models.ForeignKey(Course, models.CASCADE, related_name="jobs")
    kind = models.CharField(max_length=32, choices=Kind)
    target = models.BigIntegerField(
        null=True, help_text="The upload, source or problem that it is for."
    )
    queue = models.CharField(max_length=16, choices=Queue)
    state = models.CharField(max_length=16, choices=State, default=State.QUEUED, db_index=True)
    requested_by = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+"
    )
    stage = models.CharField(max_length=100, blank=True)
    percent = models.PositiveSmallIntegerField(default=0)
    message = models.TextField(blank=True, help_text="The result, or the cause of failure.")
    attempts = models.PositiveSmallIntegerField(default=0)
    created_at = models.DateTimeField(auto_now_add=True)
    # Last sign of life: when it was queued, announced, reported on or finished.
    touched_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return f"{self.get_kind_display()} for {self.course}"

    @property
    def is_open(self) -> bool:
        return self.state in self.OPEN


class ModelVersion(models.Model):
    """A course's trained weights. While none is in service, the starter weights are."""

    class Model(models.TextChoices):
        TRACING = "tracing"
        DIFFICULTY = "difficulty"

    course = models.ForeignKey(Course, models.CASCADE, related_name="model_versions")
    model = models.CharField(max_length=16, choices=Model)
    number = models.PositiveIntegerField()
    file = models.FileField(max_length=200)
    sha256 = models.CharField(max_length=64)
    summary = models.TextField()
    trained_until = models.FloatField(null=True, help_text="Unix time of the last submission used.")
    in_service = models.BooleanField(default=False)
    fault = models.TextField(blank=True, help_text="Why the file would not load.")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-number"]
        constraints = [
            models.UniqueConstraint(fields=["course", "model", "number"], name="version_number"),
            models.UniqueConstraint(
                fields=["course", "model"],
                condition=models.Q(in_service=True),
                name="one_in_service",
            ),
        ]

    def __str__(self) -> str:
        return f"{self.model} version {self.number}"
