"""Paging and errors, for every route of the API."""

from typing import Any

import polars as pl
from rest_framework.exceptions import ParseError
from rest_framework.pagination import LimitOffsetPagination
from rest_framework.request import Request
from rest_framework.response import Response
lazy from rest_framework.views import exception_handler  # it loads this module through the settings

from upsolve.common.errors import UserError


class Pagination(LimitOffsetPagination):
    """Pages a frame as it does a query."""

    default_limit, max_limit = 1000, 100_000

    def paginate_queryset(self, queryset: Any, request: Request, view: Any = None) -> Any:
        if not isinstance(queryset, pl.DataFrame):
            return super().paginate_queryset(queryset, request, view)
        numbers: Any = range(len(queryset))
        numbers = super().paginate_queryset(numbers, request, view)
        return queryset[numbers].to_dicts() if numbers else []

    def get_count(self, queryset: Any) -> int:
        return len(queryset) if isinstance(queryset, range) else super().get_count(queryset)


def handle_exception(error: Exception, context: Any) -> Response | None:
    is_refusal = isinstance(error, UserError)
    return exception_handler(ParseError(str(error)) if is_refusal else error, context)
