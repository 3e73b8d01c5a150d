from typing import Any

from django.contrib import admin
from django.db.models import Q, QuerySet
from django.http import HttpRequest

from upsolve.common.admin import LargeTableAdmin
from upsolve.courses.staleness import MarksCourseStale
from upsolve.problems.models import Problem
from upsolve.students.models import Student
from upsolve.submissions.models import Offer, Round, Submission


class WorkAdmin(LargeTableAdmin, MarksCourseStale):
    """For tables of millions of rows: every list and search follows an index."""

    ordering = ["-id"]
    list_select_related = ()
    search_fields = ["student__key"]
    search_help_text = "A student's or a problem's exact id."

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        return super().get_queryset(request).prefetch_related("course", *self.autocomplete_fields)

    def get_search_results(
        self, request: HttpRequest, queryset: QuerySet[Any], search_term: str
    ) -> tuple[QuerySet[Any], bool]:
        if not (key := search_term.strip()):
            return queryset, False
        students, problems = (model.objects.filter(key=key) for model in (Student, Problem))
        return queryset.filter(Q(student__in=students) | Q(problem__in=problems)), False


@admin.register(Submission)
class SubmissionAdmin(WorkAdmin):
    list_display = ["id", "course", "student", "problem", "submitted_at", "verdict", "is_excluded"]
    list_filter = ["course"]
    autocomplete_fields = ["student", "problem"]


@admin.register(Offer)
class OfferAdmin(WorkAdmin):
    list_display = ["id", "course", "round", "student", "problem", "solved"]
    list_filter = ["course"]
    autocomplete_fields = ["round", "student", "problem"]


@admin.register(Round)
class RoundAdmin(MarksCourseStale):
    list_display = ["key", "course", "starts_at", "ends_at"]
    list_filter = ["course"]
    search_fields = ["key"]
    ordering = ["-starts_at"]
