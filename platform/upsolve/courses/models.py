import secrets
import zoneinfo
from functools import cache

from django.conf import settings
from django.core.exceptions import ValidationError
from django.db import models
from django.urls import reverse
from django.utils import timezone

from difficulty.problems import LEVELS


@cache
def time_zones() -> list[str]:
    return sorted(zoneinfo.available_timezones())


def validate_time_zone(name: str) -> None:
    if name not in time_zones():
        raise ValidationError(f"“{name}” is not a time zone; write it like Europe/Paris.")


def validate_levels(names: object) -> None:
    is_list = isinstance(names, list) and all(
        isinstance(n, str) and 0 < len(n) <= 32 for n in names
    )
    if not (
        is_list
        and isinstance(names, list)
        and 2 <= len({n.lower() for n in names}) == len(names) <= 10
    ):
        raise ValidationError("Give 2 to 10 different names, of up to 32 characters each.")


def default_levels() -> list[str]:
    return list(LEVELS)


def new_salt() -> str:
    return secrets.token_hex(16)


class Course(models.Model):
    slug = models.SlugField(unique=True)
    title = models.CharField(max_length=200)
    time_zone = models.CharField(max_length=64, default="UTC", validators=[validate_time_zone])
    levels = models.JSONField(
        default=default_levels, validators=[validate_levels], help_text="From easiest to hardest."
    )
    is_simulated = models.BooleanField(default=False)
    is_archived = models.BooleanField(default=False, help_text="Kept to read; nothing changes.")
    salt = models.CharField(max_length=32, default=new_salt, editable=False)
    created_at = models.DateTimeField(auto_now_add=True)
    # When submissions last arrived for the whole class.
    synced_at = models.DateTimeField(null=True, editable=False)
    trained_at = models.DateTimeField(default=timezone.now, editable=False)  # or last tried
    # Every change raises `revision`; one that touches all students raises `shared_revision` too.
    revision = models.PositiveIntegerField(default=1, editable=False)
    shared_revision = models.PositiveIntegerField(default=1, editable=False)
    traced_revision = models.PositiveIntegerField(default=0, editable=False)

    class Meta:
        ordering = ["title"]

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        return reverse("overview", args=[self.slug])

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


class Invitation(models.Model):
    """A link that works once. Only a digest of its secret is kept."""

    course = models.ForeignKey(Course, models.CASCADE, related_name="invitations")
    role = models.CharField(max_length=16, choices=Membership.Role, blank=True)
    student = models.ForeignKey("students.Student", models.CASCADE, null=True, related_name="+")
    email = models.EmailField(blank=True)
    digest = models.CharField(max_length=64, unique=True, editable=False)
    expires_at = models.DateTimeField()

    def __str__(self) -> str:
        return f"Invitation to {self.course}"


class AuditEntry(models.Model):
    """Who did what. Students appear by row number only, so that erasing one leaves no name."""

    course = models.ForeignKey(Course, models.CASCADE, related_name="audit")
    user = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+",
        help_text="Empty for the command line.",
    )  # fmt: skip
    action = models.CharField(max_length=16)
    detail = models.TextField()
    at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-id"]
        verbose_name_plural = "audit entries"

    def __str__(self) -> str:
        return f"{self.action}: {self.detail}"
