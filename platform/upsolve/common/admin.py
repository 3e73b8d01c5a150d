"""Admin behaviour that several apps share."""

from typing import Any

from django.contrib import admin
from django.core.paginator import Paginator
from django.http import HttpRequest
from django.utils.functional import cached_property


class CappedPaginator(Paginator):
    """Counts no further than anyone would page: a search or filter reaches the rest."""

    @cached_property
    def count(self) -> int:
        return self.object_list.order_by()[:10_000].count()  # type: ignore[attr-defined]


class LargeTableAdmin(admin.ModelAdmin):
    paginator = CappedPaginator
    list_per_page = 50
    show_full_result_count = False
    show_facets = admin.ShowFacets.NEVER
    sortable_by = ()


class ReadOnlyAdmin(admin.ModelAdmin):
    """For rows that only the application writes."""

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False
