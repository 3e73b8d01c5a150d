from typing import Any

from django import forms

from upsolve.courses.forms import NamesField
from upsolve.problems.models import Problem


class ProblemForm(forms.ModelForm):
    skill_names = NamesField(label="Skills", required=False, help_text="With semicolons between.")
    url = forms.URLField(label="Its page on a judge", required=False, assume_scheme="https")
    field_order = ["title", "statement", "solution", "skill_names"]

    class Meta:
        model = Problem
        fields = [
            "title",
            "statement",
            "solution",
            "time_limit_ms",
            "memory_limit_mb",
            "url",
            "rating_override",
            "level",
            "is_hidden",
        ]
        labels = {"rating_override": "Your own rating", "is_hidden": "Hidden"}
        help_texts = {
            "solution": "Optional, and never shown to students. It makes the estimate much closer.",
            "rating_override": "On the Codeforces scale. It overrules every other source.",
            "level": "Your own label, which retraining learns from.",
        }

    def __init__(self, data: Any, instance: Problem) -> None:
        skills = list(instance.skills.all()) if instance.pk else []
        super().__init__(data, instance=instance, initial={"skill_names": skills})
        assert instance.course
        levels = dict.fromkeys(["", *instance.course.levels, instance.level])
        self.fields["level"].widget = forms.Select(choices=[(name, name) for name in levels])

    def save(self, commit: bool = False) -> Problem:
        if "solution" in self.changed_data:
            self.instance.solution_language = ""  # worked out from the code
        return super().save(commit=False)
