from django.db import models
from django.urls import reverse

from upsolve.courses.models import Course, Section
from upsolve.problems.models import Problem
from upsolve.submissions.models import Round


class ProblemSet(models.Model):
    """A draft until it has a `round`, which says who was set it and when."""

    class Kind(models.TextChoices):
        PRACTICE = "practice", "Practice set"
        EXAM = "exam", "Exam or contest"

    course = models.ForeignKey(Course, models.CASCADE, related_name="sets")
    title = models.CharField(max_length=200)
    kind = models.CharField(max_length=16, choices=Kind, default=Kind.PRACTICE)
    section = models.ForeignKey(
        Section, models.RESTRICT, null=True, blank=True, related_name="sets",
        help_text="Empty for the whole class.",
    )  # fmt: skip
    skills = models.JSONField(default=list, blank=True, help_text="Names; empty for any taught.")
    swapped_out = models.JSONField(default=list, editable=False)
    round = models.OneToOneField(
        Round, models.SET_NULL, null=True, editable=False, related_name="problem_set"
    )

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        return reverse("set", args=[self.course.slug, self.pk])

    @property
    def is_exam(self) -> bool:
        return self.kind == self.Kind.EXAM


class SetItem(models.Model):
    problem_set = models.ForeignKey(ProblemSet, models.CASCADE, related_name="items")
    problem = models.ForeignKey(Problem, models.CASCADE, related_name="set_items")
    forecast = models.FloatField(null=True, editable=False, help_text="Solvers, when published.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["problem_set", "problem"], name="one_item")]

    def __str__(self) -> str:
        return f"{self.problem} in {self.problem_set}"
