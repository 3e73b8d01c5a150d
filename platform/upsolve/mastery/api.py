from typing import Any

import polars as pl
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import generics, serializers
from rest_framework.pagination import LimitOffsetPagination
from rest_framework.request import Request
from rest_framework.response import Response

from upsolve.courses.api import WAIT, fresh_access
from upsolve.mastery.placement import placement_of
from upsolve.mastery.selectors import grid_of


class MasterySerializer(serializers.Serializer):
    student = serializers.CharField()
    skill = serializers.CharField(help_text="`overall` is one of them.")
    mastery = serializers.FloatField(allow_null=True, help_text="0 to 1; null without evidence.")
    level = serializers.FloatField(allow_null=True)
    evidence = serializers.IntegerField(help_text="Problems attempted.")
    margin = serializers.FloatField(allow_null=True, help_text="Half the level's 80% range.")


class RowPagination(LimitOffsetPagination):
    default_limit, max_limit = 1000, 100_000

    def paginate_queryset(self, queryset: Any, request: Request, view: Any = None) -> list[Any]:
        numbers = super().paginate_queryset(range(len(queryset)), request, view)
        return queryset[numbers].to_dicts() if numbers else []

    def get_count(self, queryset: Any) -> int:
        return len(queryset)


class MasteryList(generics.GenericAPIView):
    serializer_class = MasterySerializer
    pagination_class = RowPagination

    @extend_schema(
        parameters=[OpenApiParameter("student"), OpenApiParameter("skill"), WAIT],
        responses=MasterySerializer(many=True),
    )
    def get(self, request: Request, slug: str) -> Response:
        """Mastery of each skill, a row per student and skill. A student sees only their own."""
        access = fresh_access(request, slug)
        students = access.students()
        if key := request.query_params.get("student"):
            students = students.filter(pk=access.student(key=key).pk)
        placement = placement_of(access.course)
        table = grid_of(placement, students).table()
        if skill := request.query_params.get("skill"):
            table = table.filter(pl.col("skill") == skill)
        response = self.get_paginated_response(self.paginate_queryset(table))  # type: ignore[arg-type]
        response.data = {
            "stale": access.course.is_stale,
            "scale": placement.scale.name.lower(),
        } | response.data
        return response
