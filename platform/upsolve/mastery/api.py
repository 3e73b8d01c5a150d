from typing import Any

import polars as pl
from django.db.models import QuerySet
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from upsolve.courses.access import MEMBERS
from upsolve.courses.routes import WAIT, CourseRoutes
from upsolve.mastery.attention import concerns, weekly_activity
from upsolve.mastery.history import end_of, grid_at, history_chart
from upsolve.mastery.models import Review
from upsolve.mastery.placement import placement_of
from upsolve.mastery.selectors import grid_of, skills_seen_by_students
from upsolve.students.models import Student

_SECTION = OpenApiParameter("section", description="A section's name.")


class MasterySerializer(serializers.Serializer):
    student = serializers.CharField()
    skill = serializers.CharField(help_text="`overall` is one of them.")
    mastery = serializers.FloatField(allow_null=True, help_text="0 to 1; null without evidence.")
    level = serializers.FloatField(allow_null=True)
    evidence = serializers.IntegerField(help_text="Problems attempted.")
    margin = serializers.FloatField(allow_null=True, help_text="Half the level's 80% range.")


class ConcernSerializer(serializers.Serializer):
    student = serializers.CharField()
    name = serializers.CharField()
    reason = serializers.CharField()
    detail = serializers.CharField()
    next_step = serializers.CharField()


class WeekSerializer(serializers.Serializer):
    week = serializers.DateField(help_text="Its Monday.")
    sent = serializers.IntegerField()
    accepted = serializers.IntegerField()
    students = serializers.IntegerField()


class ClassRoutes(CourseRoutes):
    filter_backends = ()

    def students(self) -> QuerySet[Student]:
        query, students = self.request.query_params, self.access.students()
        if key := query.get("student"):
            return students.filter(pk=self.access.student(key=key).pk)
        if section := query.get("section"):
            students = students.filter(sections__name=section)
        return students.filter(is_dropped=False)


class MasteryRoutes(ClassRoutes):
    serializer_class = MasterySerializer
    rule = MEMBERS

    @extend_schema(
        parameters=[
            OpenApiParameter("student"), OpenApiParameter("skill"), _SECTION, WAIT,
            OpenApiParameter("date", OpenApiTypes.DATE, description="As at the end of this day."),
        ]
    )  # fmt: skip
    def list(self, request: Request, slug: str) -> Response:
        """A row per student and skill. A student sees only their own."""
        self.wait_until_fresh()
        placement, students = placement_of(self.course), self.students()
        grid = grid_of(placement, students)
        if day := request.query_params.get("date"):
            day_given: Any = serializers.DateField().run_validation(day)
            grid = grid_at(grid, students, end_of(day_given, self.course))
        table = grid.table()
        if not self.access.is_staff:
            table = table.filter(pl.col("skill").is_in(skills_seen_by_students(grid)))
        if skill := request.query_params.get("skill"):
            table = table.filter(pl.col("skill") == skill)
        response = self.get_paginated_response(self.paginate_queryset(table))  # type: ignore[arg-type]
        state = {"stale": self.course.is_stale, "scale": placement.scale.name.lower()}
        response.data = state | response.data
        return response

    @extend_schema(parameters=[WAIT], responses=OpenApiTypes.OBJECT)
    def history(self, request: Request, slug: str, key: str) -> Response:
        """A student's levels over time. `x` is milliseconds since 1970, or counts submissions."""
        student = self.access.student(key=key)
        self.wait_until_fresh()
        empty = {"is_timed": True, "x": [], "lines": []}
        return Response(history_chart(placement_of(self.course), student) or empty)


class Attention(ClassRoutes):
    serializer_class = ConcernSerializer

    @extend_schema(parameters=[_SECTION, WAIT])
    def list(self, request: Request, slug: str) -> Response:
        """Students who are stuck, falling, inactive or have never started."""
        self.wait_until_fresh()
        return self.paged(concerns(self.course, placement_of(self.course), self.students()))


class Activity(ClassRoutes):
    serializer_class = WeekSerializer

    @extend_schema(parameters=[_SECTION, WAIT])
    def list(self, request: Request, slug: str) -> Response:
        self.wait_until_fresh()
        return self.paged(weekly_activity(self.students()))


class ReviewSerializer(serializers.ModelSerializer):
    class Meta:
        model = Review
        fields = ["made_at", "evaluation", "map"]


class ReviewRoutes(CourseRoutes):
    serializer_class = ReviewSerializer

    def retrieve(self, request: Request, slug: str) -> Response:
        """The latest check of the model in service, and its map of the problems."""
        return self.reply(Review.objects.filter(course=self.course).first() or Review())
