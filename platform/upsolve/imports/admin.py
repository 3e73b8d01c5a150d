from typing import Any

from django.contrib import admin
from django.http import HttpRequest

from upsolve.common.admin import ReadOnlyAdmin
from upsolve.imports.models import Import, JudgeTurn, SavedMapping, Source, Upload


@admin.register(Import)
class ImportAdmin(ReadOnlyAdmin):
    list_display = ["files", "course", "started_at", "is_published"]
    list_filter = ["course"]
    list_select_related = ["course"]
    exclude = ["undo"]

    def get_queryset(self, request: HttpRequest) -> Any:
        return super().get_queryset(request).defer("undo", "report")

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False


@admin.register(Upload)
class UploadAdmin(ReadOnlyAdmin):
    list_display = ["__str__", "course", "created_at"]
    list_filter = ["course"]

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False  # its files would stay behind


@admin.register(Source)
class SourceAdmin(ReadOnlyAdmin):
    list_display = ["__str__", "course", "synced_at", "error"]
    list_filter = ["course", "judge"]
    exclude = ["token"]


@admin.register(SavedMapping)
class SavedMappingAdmin(ReadOnlyAdmin):
    list_display = ["layout", "course", "mapping"]
    list_filter = ["course"]


@admin.register(JudgeTurn)
class JudgeTurnAdmin(ReadOnlyAdmin):
    list_display = ["host", "next_at"]
