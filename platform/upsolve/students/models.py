import hashlib

from django.conf import settings
from django.db import models
from django.db.models.functions import Lower

from upsolve.common.judges import Judge
from upsolve.courses.models import Course, Section
from upsolve.imports.models import Imported


class Student(Imported):
    """A person within one course. The same person in another course is another row."""

    course = models.ForeignKey(Course, models.CASCADE, related_name="students")
    key = models.CharField("id", max_length=200, help_text="As it appears in imported files.")
    name = models.CharField(max_length=200, blank=True)
    email = models.EmailField(blank=True)
    user = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.SET_NULL, null=True, blank=True, related_name="enrolments"
    )
    sections = models.ManyToManyField(Section, blank=True, related_name="students")
    is_dropped = models.BooleanField(default=False, help_text="Off the dashboard; work is kept.")
    hides_spoilers = models.BooleanField(default=False, help_text="Skills and difficulties.")
    # The course's revision when this student's own work last changed.
    revision = models.PositiveIntegerField(default=0, editable=False)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["course", "key"], name="student_key"),
            models.UniqueConstraint(fields=["course", "user"], name="student_account"),
        ]

    def __str__(self) -> str:
        return self.name or self.key


class Handle(models.Model):
    """A student's name on a judge, in any case. Only a DOMjudge team may be several students'."""

    course = models.ForeignKey(Course, models.CASCADE, related_name="handles")
    student = models.ForeignKey(Student, models.CASCADE, related_name="handles")
    judge = models.CharField(max_length=32, choices=Judge)
    name = models.CharField(max_length=200)
    synced_at = models.DateTimeField("last good sync", null=True, editable=False)
    tried_at = models.DateTimeField(null=True, editable=False)
    is_read_whole = models.BooleanField(default=False, editable=False)
    error = models.TextField(blank=True, editable=False)

    class Meta:
        ordering = ["judge", "name"]
        constraints = [
            models.UniqueConstraint(
                "course", "judge", Lower("name"),
                condition=~models.Q(judge=Judge.DOMJUDGE), name="handle_owner",
            ),
        ]  # fmt: skip

    def __str__(self) -> str:
        return f"{self.name} on {self.get_judge_display()}"


class FormerId(models.Model):
    """The id of a student who was merged into another, or renamed. Imports still accept it."""

    course = models.ForeignKey(Course, models.CASCADE, related_name="former_ids")
    student = models.ForeignKey(Student, models.CASCADE, related_name="former_ids")
    key = models.CharField("id", max_length=200)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["course", "key"], name="former_id")]

    def __str__(self) -> str:
        return self.key


class ErasedId(models.Model):
    """A digest of an erased student's id, address or handle, which keeps it from coming back."""

    course = models.ForeignKey(Course, models.CASCADE, related_name="erased_ids")
    digest = models.CharField(max_length=64)

    def __str__(self) -> str:
        return self.digest[:12]

    @staticmethod
    def digest_of(course: Course, identifier: str) -> str:
        return hashlib.sha256(f"{course.salt}{identifier.casefold()}".encode()).hexdigest()


class Note(models.Model):
    """For the course's staff only."""

    student = models.ForeignKey(Student, models.CASCADE, related_name="notes")
    author = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.SET_NULL, null=True, editable=False, related_name="+"
    )
    text = models.TextField(max_length=5000)
    written_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return f"Note on {self.student}"
