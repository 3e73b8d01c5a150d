from django.contrib import admin

from upsolve.common.admin import ReadOnlyAdmin
from upsolve.courses.staleness import MarksCourseStale
from upsolve.jobs.models import Job, ModelVersion


@admin.register(Job)
class JobAdmin(ReadOnlyAdmin):
    list_display = ["kind", "course", "state", "attempts", "created_at", "message"]
    list_filter = ["state", "kind", "course"]


@admin.register(ModelVersion)
class ModelVersionAdmin(ReadOnlyAdmin, MarksCourseStale):
    list_display = ["__str__", "course", "in_service", "created_at", "summary", "fault"]
    list_filter = ["model", "course"]
    exclude = ["file"]
