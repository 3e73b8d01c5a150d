from django.db import models

from upsolve.problems.models import Problem
from upsolve.students.models import Student


class Skip(models.Model):
    """A problem that a student has asked not to be offered again."""

    student = models.ForeignKey(Student, models.CASCADE, related_name="skips")
    problem = models.ForeignKey(Problem, models.CASCADE, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["student", "problem"], name="one_skip")]

    def __str__(self) -> str:
        return f"{self.student} skipped {self.problem}"
