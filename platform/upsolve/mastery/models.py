"""What the last refresh worked out. All of it can be worked out again from the course's data."""

import numpy as np
from django.db import models

from upsolve.courses.models import Course
from upsolve.students.models import Student

SKILL_RECORD = np.dtype(
    [
        ("skill", "<i8"),
        ("offset", "<f4"),
        ("variance", "<f4"),
        ("evidence", "<i4"),
        ("mastery", "<f4"),
    ]
)
WEEK_RECORD = np.dtype([("week", "<i4"), ("sent", "<i4"), ("accepted", "<i4")])


class Tracing(models.Model):
    """The whole class's part: what is known of each problem. Arrays are stored as safetensors."""

    course = models.OneToOneField(Course, models.CASCADE, primary_key=True, related_name="tracing")
    revision = models.PositiveIntegerField(help_text="The course's, when it was surveyed.")
    submission_count = models.PositiveIntegerField()
    version = models.PositiveIntegerField(help_text="Of the tracing model; 0 is the starter.")
    scale = models.CharField(max_length=16)
    curve = models.JSONField(help_text="The slopes that turn level minus difficulty into a chance.")
    references = models.JSONField(
        help_text="Per skill id, the problems that mastery is a share of."
    )
    survey = models.BinaryField()
    problems = models.BinaryField()
    surveyed_at = models.DateTimeField(auto_now=True)

    def __str__(self) -> str:
        return f"Tracing of {self.course}"


class Mastery(models.Model):
    """One student's profile. Ability is in logits; `skills` is an array of SKILL_RECORD."""

    student = models.OneToOneField(
        Student, models.CASCADE, primary_key=True, related_name="mastery"
    )
    course = models.ForeignKey(Course, models.CASCADE, related_name="masteries")
    ability = models.FloatField()
    variance = models.FloatField()
    evidence = models.PositiveIntegerField()
    overall = models.FloatField()
    skills = models.BinaryField()
    weeks = models.BinaryField(help_text="An array of WEEK_RECORD.")
    submission_count = models.PositiveIntegerField()
    last_active = models.FloatField(null=True, help_text="Unix time.")
    trend = models.FloatField(help_text="Logits gained over the student's last three weeks.")
    stuck_on = models.BigIntegerField(null=True, help_text="A problem's row number.")
    stuck_tries = models.PositiveIntegerField()
    history = models.BinaryField()  # last, since SQLite reads through it to reach later columns

    class Meta:
        indexes = [models.Index(fields=["course", "last_active"], name="latest_activity")]
        verbose_name_plural = "masteries"

    def __str__(self) -> str:
        return f"Mastery of {self.student}"


class Review(models.Model):
    """The model in service checked on the course's latest work, and its map of the problems."""

    course = models.OneToOneField(Course, models.CASCADE, primary_key=True, related_name="review")
    revision = models.PositiveIntegerField()
    evaluation = models.JSONField(null=True)
    map = models.JSONField(null=True)
    made_at = models.DateTimeField(auto_now=True)

    def __str__(self) -> str:
        return f"Review of {self.course}"
