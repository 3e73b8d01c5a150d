from typing import Any

from django import forms

from upsolve.courses.models import Membership, time_zones


class NamesField(forms.CharField):
    """A list typed into one box."""

    def prepare_value(self, value: Any) -> Any:
        return "; ".join(map(str, value)) if isinstance(value, list) else value

    def clean(self, value: Any) -> list[str]:
        names = super().clean(value).replace("\n", ";").split(";")
        return list(dict.fromkeys(filter(None, map(str.strip, names))))


class CourseForm(forms.Form):
    title = forms.CharField(max_length=200)
    time_zone = forms.ChoiceField(
        choices=lambda: [(name, name) for name in time_zones()],
        initial="UTC",
        help_text="For deadlines, and for times in files that name no zone.",
    )


class SettingsForm(CourseForm):
    levels = NamesField(
        help_text="Names for how hard a problem is, easiest first, with semicolons between."
    )


class StaffInvitationForm(forms.Form):
    email = forms.EmailField(required=False, help_text="Leave it out for a link alone.")
    role = forms.ChoiceField(choices=Membership.Role.choices)
