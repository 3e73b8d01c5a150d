from django.db import models

from upsolve.problems.models import Problem


class Estimate(models.Model):
    """What the statement and solution suggest, on the Codeforces scale, with an 80% range."""

    problem = models.OneToOneField(
        Problem, models.CASCADE, primary_key=True, related_name="estimate"
    )
    rating = models.PositiveIntegerField()
    low = models.PositiveIntegerField()
    high = models.PositiveIntegerField()
    level = models.CharField(max_length=32)
    level_chances = models.JSONField(help_text="Pairs of level and chance, easiest first.")
    reasons = models.JSONField()
    caution = models.TextField(blank=True, help_text="Why it is unlike the training data.")
    skills = models.JSONField(help_text="Names of likely skills.")
    similar = models.JSONField(help_text="Row numbers of problems with like statements.")
    used_encoders = models.BooleanField()
    fingerprint = models.CharField(
        max_length=64, help_text="Of the inputs and the model's version."
    )

    def __str__(self) -> str:
        return f"{self.rating} ({self.low} to {self.high})"
