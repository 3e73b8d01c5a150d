from django.contrib import admin

from upsolve.common.admin import ReadOnlyAdmin
from upsolve.courses.staleness import MarksCourseStale
from upsolve.students.models import ErasedId, FormerId, Handle, Note, Student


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


@admin.register(FormerId)
class FormerIdAdmin(ReadOnlyAdmin):
    list_display = ["key", "student", "course"]
    list_filter = ["course"]


@admin.register(ErasedId)
class ErasedIdAdmin(ReadOnlyAdmin):
    list_display = ["__str__", "course"]
    list_filter = ["course"]


@admin.register(Note)
class NoteAdmin(ReadOnlyAdmin):
    list_display = ["student", "written_at"]
    list_filter = ["student__course"]
