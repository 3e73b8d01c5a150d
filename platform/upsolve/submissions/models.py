from typing import Any

from django.db import models

from upsolve.common.judges import Judge
from upsolve.courses.models import Course
from upsolve.imports.models import Imported
from upsolve.problems.models import Problem
from upsolve.students.models import Student
from upsolve.submissions.verdicts import Outcome, read_verdict


class Submission(Imported):
    """Known by its judge's id if it has one; otherwise by problem, time and occurrence."""

    class Mode(models.IntegerChoices):
        PRACTICE = 0
        CONTEST = 1
        VIRTUAL = 2

    course = models.ForeignKey(Course, models.CASCADE, related_name="submissions")
    student = models.ForeignKey(Student, models.CASCADE, related_name="submissions")
    problem = models.ForeignKey(Problem, models.RESTRICT, related_name="submissions")
    judge = models.CharField(max_length=32, choices=Judge, blank=True)
    judge_id = models.CharField("id on the judge", max_length=200, blank=True)
    submitted_at = models.DateTimeField(null=True, blank=True)
    occurrence = models.PositiveIntegerField(default=0, editable=False)
    verdict = models.CharField(max_length=200, blank=True, help_text="As the judge gave it.")
    outcome = models.PositiveSmallIntegerField(choices=Outcome, editable=False)
    score = models.FloatField(null=True, blank=True)
    language = models.CharField(max_length=200, blank=True)
    mode = models.PositiveSmallIntegerField(choices=Mode, default=Mode.PRACTICE)
    is_team = models.BooleanField("sent by a team", default=False)
    is_excluded = models.BooleanField("excluded from evidence", default=False)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["student", "judge", "judge_id"],
                condition=~models.Q(judge_id=""),
                name="submission_judge_id",
            )
        ]

    def __str__(self) -> str:
        return f"Submission {self.pk}"

    def save(self, *args: Any, **kwargs: Any) -> None:
        self.outcome = read_verdict(self.verdict).outcome
        super().save(*args, **kwargs)


class Round(Imported):
    """A contest or an assignment: problems set for a period."""

    course = models.ForeignKey(Course, models.CASCADE, related_name="rounds")
    key = models.CharField("id", max_length=200)
    starts_at = models.DateTimeField()
    ends_at = models.DateTimeField()

    class Meta:
        constraints = [
            # Students may sit one round at different times, as in a virtual contest.
            models.UniqueConstraint(fields=["course", "key", "starts_at"], name="round_sitting"),
            models.CheckConstraint(
                condition=models.Q(ends_at__gt=models.F("starts_at")), name="round_ends_after_start"
            ),
        ]

    def __str__(self) -> str:
        return self.key


class Offer(Imported):
    """One problem of a round, put before one student."""

    course = models.ForeignKey(Course, models.CASCADE, related_name="offers")
    round = models.ForeignKey(Round, models.CASCADE, related_name="offers")
    student = models.ForeignKey(Student, models.CASCADE, related_name="offers")
    problem = models.ForeignKey(Problem, models.RESTRICT, related_name="offers")
    solved = models.BooleanField(null=True, blank=True, help_text="If unknown, submissions tell.")

    def __str__(self) -> str:
        return f"Offer {self.pk}"
