from django.contrib import admin

from upsolve.common.admin import ReadOnlyAdmin
from upsolve.courses.staleness import MarksCourseStale
from upsolve.mastery.models import Mastery, Review, Tracing


@admin.register(Tracing)
class TracingAdmin(ReadOnlyAdmin, MarksCourseStale):
    list_display = ["course", "scale", "version", "submission_count", "surveyed_at"]


@admin.register(Mastery)
class MasteryAdmin(ReadOnlyAdmin, MarksCourseStale):
    list_display = ["student", "course", "overall", "evidence"]
    list_filter = ["course"]
    search_fields = ["student__key", "student__name"]


@admin.register(Review)
class ReviewAdmin(ReadOnlyAdmin):
    list_display = ["course", "made_at"]
    exclude = ["map"]
