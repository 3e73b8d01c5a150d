from typing import Any

from django.contrib import admin
from django.http import HttpRequest

from upsolve.common.admin import ReadOnlyAdmin
from upsolve.imports.models import Import


@admin.register(Import)
class ImportAdmin(ReadOnlyAdmin):
    list_display = ["files", "course", "started_at", "is_published"]
    list_filter = ["course"]
    list_select_related = ["course"]

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False
