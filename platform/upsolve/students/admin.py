from django.contrib import admin

from upsolve.courses.staleness import MarksCourseStale
from upsolve.students.models import Handle, Student


@admin.register(Student)
class StudentAdmin(MarksCourseStale):
    list_display = ["key", "name", "course", "user"]
    list_filter = ["course"]
    list_select_related = ["course", "user"]
    search_fields = ["key", "name", "email"]
    autocomplete_fields = ["user", "sections"]
    ordering = ["course", "key"]
    list_per_page = 50


@admin.register(Handle)
class HandleAdmin(MarksCourseStale):
    list_display = ["name", "judge", "student", "course"]
    list_filter = ["judge", "course"]
    search_fields = ["name", "student__key"]
    autocomplete_fields = ["student"]
