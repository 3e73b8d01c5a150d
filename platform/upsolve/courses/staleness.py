"""Keeps edits in the admin site within one course, and makes them reach mastery and ladders."""

from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import Model, QuerySet
from django.http import HttpRequest

from upsolve.courses.models import Course
from upsolve.courses.services import mark_stale


class SameCourseForm(forms.ModelForm):
    """Refuses links to another course's rows, and any move of a stored row to another course."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if self.instance.pk and "course" in self.fields:
            self.fields["course"].disabled = True

    def clean(self) -> dict[str, Any]:
        course = self.cleaned_data.get("course")
        for name, value in list(self.cleaned_data.items()):
            for linked in value if isinstance(value, QuerySet) else [value]:
                if isinstance(linked, Model) and getattr(linked, "course", course) != course:
                    self.add_error(name, f"{linked} belongs to another course.")
        return super().clean() or {}


class MarksCourseStale(admin.ModelAdmin):
    form = SameCourseForm

    def save_related(self, request: HttpRequest, form: Any, formsets: Any, change: bool) -> None:
        super().save_related(request, form, formsets, change)
        if form.instance.course:
            mark_stale(form.instance.course)

    def delete_model(self, request: HttpRequest, obj: Any) -> None:
        self.delete_queryset(request, type(obj).objects.filter(pk=obj.pk))

    def delete_queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> None:
        courses = list(Course.objects.filter(pk__in=queryset.values("course")))
        super().delete_queryset(request, queryset)
        for course in courses:
            mark_stale(course)
