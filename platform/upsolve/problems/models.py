from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models

from upsolve.common.judges import Judge
from upsolve.courses.models import Course
from upsolve.imports.models import Imported

MAX_RATING = 5000


class Skill(models.Model):
    course = models.ForeignKey(
        Course, models.CASCADE, null=True, blank=True, related_name="skills",
        help_text="Empty for the public catalogue.",
    )  # fmt: skip
    name = models.CharField(max_length=200)
    is_taught = models.BooleanField(
        default=False, help_text="Until any skill is marked, all count as taught."
    )

    class Meta:
        ordering = ["name"]
        constraints = [models.UniqueConstraint(fields=["course", "name"], name="skill_name")]

    def __str__(self) -> str:
        return self.name


class TagRule(models.Model):
    """What an imported tag stands for, once its skill was renamed, merged or removed."""

    course = models.ForeignKey(Course, models.CASCADE, related_name="tag_rules")
    tag = models.CharField(max_length=200)
    skill = models.ForeignKey(Skill, models.SET_NULL, null=True, blank=True, related_name="rules")

    class Meta:
        ordering = ["tag"]
        constraints = [models.UniqueConstraint(fields=["course", "tag"], name="one_tag_rule")]

    def __str__(self) -> str:
        return f"{self.tag} is {self.skill or 'ignored'}"


class Problem(Imported):
    course = models.ForeignKey(
        Course, models.CASCADE, null=True, blank=True, related_name="problems",
        help_text="Empty for the public catalogue.",
    )  # fmt: skip
    key = models.CharField("id", max_length=200, help_text="As it appears in imported files.")
    judge = models.CharField(max_length=32, choices=Judge, blank=True)
    catalogue_entry = models.ForeignKey(
        "self", models.SET_NULL, null=True, editable=False, related_name="+"
    )
    title = models.CharField(max_length=300, blank=True)
    url = models.URLField("URL", max_length=1000, blank=True)
    skills = models.ManyToManyField(Skill, blank=True, related_name="problems")
    rating = models.PositiveIntegerField(
        null=True, blank=True, validators=[MaxValueValidator(MAX_RATING)],
        help_text="The judge's rating, on the Codeforces scale.",
    )  # fmt: skip
    rating_override = models.PositiveIntegerField(
        null=True, blank=True, validators=[MaxValueValidator(MAX_RATING)],
        help_text="Your own rating. Imports never change it.",
    )  # fmt: skip
    level = models.CharField(max_length=32, blank=True, help_text="One of the course's levels.")
    has_own_skills = models.BooleanField(default=False, help_text="Imports leave its skills alone.")
    is_hidden = models.BooleanField(default=False, help_text="Never shown to students.")
    is_special = models.BooleanField(default=False, help_text="Never recommended.")
    statement = models.TextField(blank=True, help_text="Markdown, with maths between $ signs.")
    samples = models.JSONField(default=list, editable=False)
    solution = models.TextField(blank=True, help_text="Never shown to students.")
    solution_language = models.CharField(max_length=32, blank=True)
    time_limit_ms = models.PositiveIntegerField("time limit (ms)", null=True, blank=True)
    memory_limit_mb = models.PositiveIntegerField("memory limit (MB)", null=True, blank=True)
    max_score = models.FloatField(null=True, blank=True, validators=[MinValueValidator(0)])

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["course", "key"], name="problem_key"),
            models.UniqueConstraint(
                fields=["judge", "key"], condition=models.Q(course=None), name="catalogue_key"
            ),
        ]

    def __str__(self) -> str:
        return self.title or self.key


class Contest(Imported):
    """A Codeforces round, from which twins and who was offered what are worked out."""

    course = models.ForeignKey(Course, models.CASCADE, null=True, related_name="contests")
    key = models.CharField("id", max_length=200)
    starts_at = models.DateTimeField(null=True)
    ends_at = models.DateTimeField(null=True)
    problems = models.JSONField(default=list, help_text="The ids that the problem set lists.")

    def __str__(self) -> str:
        return self.key


class TwinId(models.Model):
    """A second id of one problem, as in parallel rounds. Neither need be in the course yet."""

    course = models.ForeignKey(Course, models.CASCADE, related_name="twin_ids")
    alias = models.CharField(max_length=200)
    key = models.CharField("main id", max_length=200)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["course", "alias"], name="twin_alias")]

    def __str__(self) -> str:
        return f"{self.alias} is {self.key}"
