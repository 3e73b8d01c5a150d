from django.conf import settings
from django.db import models
from django.db.models.functions import Lower

from upsolve.courses.models import Course, Section
from upsolve.imports.models import Imported
from upsolve.problems.models import Judge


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
    """A student's name on a judge. Within a course it belongs to one student, in any case."""

    course = models.ForeignKey(Course, models.CASCADE, related_name="handles")
    student = models.ForeignKey(Student, models.CASCADE, related_name="handles")
    judge = models.CharField(max_length=32, choices=Judge)
    name = models.CharField(max_length=200)

    class Meta:
        constraints = [
            models.UniqueConstraint("course", "judge", Lower("name"), name="handle_owner"),
        ]

    def __str__(self) -> str:
        return f"{self.name} on {self.get_judge_display()}"
