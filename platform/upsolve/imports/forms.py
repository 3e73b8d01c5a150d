from dataclasses import asdict
from typing import Any

from django import forms

from upsolve.imports.mapping import FIELDS, Mapping
from upsolve.imports.models import Source
from upsolve.submissions.verdicts import MEANINGS, read_verdict

_DATES = {"": None, "day first": True, "month first": False}


class SourceForm(forms.ModelForm):
    class Meta:
        model = Source
        fields = ["judge", "recommends_catalogue", "address", "contest", "token"]
        widgets = {"token": forms.PasswordInput({"autocomplete": "new-password"})}


class MappingForm(forms.Form):
    """Shows how one plain table was read, and takes corrections."""

    kind = forms.ChoiceField(label="The table holds", choices=[(kind, kind) for kind in FIELDS])
    dates = forms.ChoiceField(
        label="Dates like 03/04/2026 are",
        required=False,
        choices=[(n, n or "not in doubt") for n in _DATES],
    )
    full_marks = forms.FloatField(required=False)

    def __init__(self, data: Any, layout: dict[str, Any]) -> None:
        dates = next(name for name, value in _DATES.items() if value is layout["day_first"])
        super().__init__(data, prefix=layout["layout"], initial=layout | {"dates": dates})
        self.layout, headings = layout, [("", "(none)"), *layout["headings"].items()]
        for name in FIELDS[layout["kind"]]:
            self._offer(
                f"column_{name}",
                name.replace("_", " ").capitalize(),
                headings,
                layout["columns"].get(name),
            )
        for number, (word, chosen) in enumerate(layout["verdicts"].items()):
            usual = next((m for m in MEANINGS if read_verdict(m) == read_verdict(word)), "unknown")
            choices = [("", f"as usual ({usual})"), *((meaning, meaning) for meaning in MEANINGS)]
            self._offer(f"verdict_{number}", f"“{word}” means", choices, chosen)

    def _offer(self, name: str, label: str, choices: list[tuple[str, str]], initial: Any) -> None:
        self.fields[name] = forms.ChoiceField(
            label=label, choices=choices, initial=initial, required=False
        )

    def mapping(self) -> dict[str, Any]:
        data, layout = self.cleaned_data, self.layout
        columns = {name: data[f"column_{name}"] for name in FIELDS[layout["kind"]]}
        verdicts = {
            word: data[f"verdict_{number}"] for number, word in enumerate(layout["verdicts"])
        }
        chosen = Mapping(
            data["kind"],
            columns if data["kind"] == layout["kind"] else {},
            {word: meaning for word, meaning in verdicts.items() if meaning},
            data["full_marks"],
            _DATES[data["dates"]],
        )
        return asdict(chosen.checked())
