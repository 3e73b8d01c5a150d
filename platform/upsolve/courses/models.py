import zoneinfo

from django.conf import settings
from django.core.exceptions import ValidationError
from django.db import models
from django.urls import reverse


def validate_time_zone(name: str) -> None:
    if name not in zoneinfo.available_timezones():
        raise ValidationError(f"“{name}” is not a time zone; write it like Europe/Paris.")


class Course(models.Model):
    slug = models.SlugField(unique=True)
    title = models.CharField(max_length=200)
    time_zone = models.CharField(max_length=64, default="UTC", validators=[validate_time_zone])
    is_simulated = models.BooleanField(default=False)
    created_at = models.DateTimeField(auto_now_add=True)
    # When submissions last arrived. Nothing is known yet of a round that ended later.
    synced_at = models.DateTimeField(null=True, editable=False)
    # Every change raises `revision`; one that touches all students raises `shared_revision` too.
    revision = models.PositiveIntegerField(default=1, editable=False)
    shared_revision = models.PositiveIntegerField(default=1, editable=False)
    traced_revision = models.PositiveIntegerField(default=0, editable=False)

    class Meta:
        ordering = ["title"]

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        return reverse("heatmap", args=[self.slug])

    @property
    def is_stale(self) -> bool:
        return self.traced_revision < self.revision


class Membership(models.Model):
    """A place on a course's staff. Students are linked to their accounts in `Student`."""

    class Role(models.TextChoices):
        INSTRUCTOR = "instructor"
        ASSISTANT = "assistant", "Teaching assistant"

    course = models.ForeignKey(Course, models.CASCADE, related_name="memberships")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="memberships")
    role = models.CharField(max_length=16, choices=Role, default=Role.INSTRUCTOR)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["course", "user"], name="one_role")]

    def __str__(self) -> str:
        return f"{self.user} in {self.course}"


class Section(models.Model):
    course = models.ForeignKey(Course, models.CASCADE, related_name="sections")
    name = models.CharField(max_length=200)

    class Meta:
        ordering = ["name"]
        constraints = [models.UniqueConstraint(fields=["course", "name"], name="section_name")]

    def __str__(self) -> str:
        return self.name
