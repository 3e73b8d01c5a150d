from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils import timezone

from upsolve.courses.access import Access
from upsolve.courses.pages import (
    action,
    form_page,
    number_in,
    page,
    page_of,
    show,
    submitted,
    valid,
)
from upsolve.mastery.placement import placement_of
from upsolve.problems.services import problems_change
from upsolve.sets import services
from upsolve.sets.models import ProblemSet
from upsolve.sets.selectors import Outlook


class SetForm(forms.Form):
    title = forms.CharField(max_length=200)
    kind = forms.ChoiceField(
        choices=ProblemSet.Kind.choices,
        help_text="Students see nothing of an exam until it is over.",
    )
    section: Any = forms.ModelChoiceField(
        None, label="For", empty_label="The whole class", required=False
    )
    size = forms.IntegerField(
        label="Problems to choose",
        initial=6,
        min_value=0,
        max_value=services.MOST_PROBLEMS,
        help_text="0 to pick them all yourself.",
    )
    skills = forms.MultipleChoiceField(
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text="Tick none for any taught skill.",
    )

    def __init__(self, data: Any, access: Access) -> None:
        super().__init__(data)
        skills, fields = list(access.course.skills.all()), dict[str, Any](self.fields)
        fields["section"].queryset = access.course.sections.all()
        fields["skills"].choices = [
            (s.name, s.name) for s in [s for s in skills if s.is_taught] or skills
        ]


class PeriodForm(forms.Form):
    starts_at = forms.DateTimeField(label="Opens", required=False)
    ends_at = forms.DateTimeField(label="Deadline")


def _set(access: Access, pk: int) -> ProblemSet:
    return get_object_or_404(access.course.sets.select_related("round", "section"), pk=pk)


@form_page()
def sets(request: HttpRequest, access: Access) -> HttpResponse:
    form = SetForm(request.POST or None, access)

    def create() -> ProblemSet:
        size = form.cleaned_data.pop("size")
        return services.set_create(ProblemSet(course=access.course, **form.cleaned_data), size)

    if created := submitted(form, create):
        return redirect(created)
    listed = access.course.sets.select_related("round", "section")
    return show(request, access, "sets/sets.html", form=form, sets=listed, now=timezone.now())


@page()
def problem_set(request: HttpRequest, access: Access, pk: int) -> HttpResponse:
    chosen, placement = _set(access, pk), placement_of(access.course)
    outlook = Outlook(chosen, placement)
    problems = outlook.problems()
    students = page_of(request, outlook.upsolving() if chosen.round else outlook.at_risk(), 20)
    return show(
        request, access, "sets/set.html", set=chosen, outlook=outlook, placement=placement,
        page=students, size=len(outlook.grid.students),
        problems=problems, has_hidden=any(problem["is_hidden"] for problem in problems),
        now=timezone.now(),
    )  # fmt: skip


@action()
def change(request: HttpRequest, access: Access, pk: int) -> HttpResponse:
    chosen, data = _set(access, pk), request.POST
    if "swap" in data or "remove" in data:
        item = get_object_or_404(
            chosen.items.all(), pk=number_in(data, "swap") or number_in(data, "remove")
        )
        services.item_remove(item, swaps="swap" in data)
    elif "add" in data:
        services.set_add(chosen, data["add"].strip())
    elif "release" in data:
        problems_change(
            access.course,
            access.course.problems.filter(pk__in=chosen.items.values("problem")),
            "show",
        )
    elif "withdraw" in data:
        services.set_withdraw(chosen)
    elif "delete" in data:
        services.set_delete(chosen)
        return redirect("sets", access.course.slug)
    else:
        services.set_publish(chosen, **valid(PeriodForm(data)))
    return redirect(chosen)
