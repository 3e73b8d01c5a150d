from typing import Any

from django.shortcuts import get_object_or_404
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from upsolve.courses.routes import CourseRoutes, Names
from upsolve.mastery.placement import placement_of
from upsolve.sets import services
from upsolve.sets.models import ProblemSet
from upsolve.sets.selectors import Outlook


class SetSerializer(serializers.ModelSerializer):
    section = serializers.CharField(required=False, allow_null=True, help_text="A section's name.")
    skills = Names(required=False)
    size = serializers.IntegerField(
        write_only=True, default=6, min_value=0, max_value=services.MOST_PROBLEMS
    )
    starts_at = serializers.DateTimeField(source="round.starts_at", read_only=True, allow_null=True)
    ends_at = serializers.DateTimeField(source="round.ends_at", read_only=True, allow_null=True)

    class Meta:
        model = ProblemSet
        fields = ["id", "title", "kind", "section", "skills", "size", "starts_at", "ends_at"]


class MemberProblemSerializer(serializers.Serializer):
    problem = serializers.CharField(help_text="Its id as imported.")


class PeriodSerializer(serializers.Serializer):
    starts_at = serializers.DateTimeField(default=None)
    ends_at = serializers.DateTimeField()


_CHANGE = extend_schema(request=MemberProblemSerializer, responses=OpenApiTypes.OBJECT)


class Sets(mixins.ListModelMixin, mixins.DestroyModelMixin, CourseRoutes):
    """One set comes with its problems, forecast and, once published, its results."""

    queryset = ProblemSet.objects.select_related("round", "section")
    serializer_class = SetSerializer
    filterset_fields = ["kind"]

    def reply(self, row: Any, status: int = 200) -> Response:
        outlook = Outlook(row, placement_of(self.course))
        parts = [
            "problems",
            *(["upsolving"] if row.round else ["spread", "at_risk", "skill_gaps", "teams"]),
        ]
        return Response(
            {**SetSerializer(row).data, **{p: getattr(outlook, p)() for p in parts}}, status
        )

    @extend_schema(responses={201: OpenApiTypes.OBJECT})
    def create(self, request: Request, slug: str) -> Response:
        given = self.given()
        size, name = given.pop("size"), given.pop("section", None)
        section = get_object_or_404(self.course.sections.all(), name=name) if name else None
        self.wait_until_fresh()
        return self.reply(
            services.set_create(ProblemSet(course=self.course, section=section, **given), size), 201
        )

    @extend_schema(responses=OpenApiTypes.OBJECT)
    def retrieve(self, request: Request, slug: str, pk: int) -> Response:
        return self.reply(self.get_object())

    def perform_destroy(self, instance: ProblemSet) -> None:
        services.set_delete(instance)

    @_CHANGE
    @action(["post"], detail=True)
    def add(self, request: Request, slug: str, pk: int) -> Response:
        services.set_add(self.get_object(), self.given(MemberProblemSerializer)["problem"])
        return self.reply(self.get_object())

    @_CHANGE
    @action(["post"], detail=True)
    def swap(self, request: Request, slug: str, pk: int) -> Response:
        return self._remove(swaps=True)

    @_CHANGE
    @action(["post"], detail=True)
    def remove(self, request: Request, slug: str, pk: int) -> Response:
        return self._remove(swaps=False)

    def _remove(self, swaps: bool) -> Response:
        items, key = self.get_object().items.all(), self.given(MemberProblemSerializer)["problem"]
        services.item_remove(get_object_or_404(items, problem__key=key), swaps)
        return self.reply(self.get_object())

    @extend_schema(request=PeriodSerializer, responses=OpenApiTypes.OBJECT)
    @action(["post"], detail=True)
    def publish(self, request: Request, slug: str, pk: int) -> Response:
        services.set_publish(self.get_object(), **self.given(PeriodSerializer))
        return self.reply(self.get_object())

    @extend_schema(request=None, responses=OpenApiTypes.OBJECT)
    @action(["post"], detail=True)
    def withdraw(self, request: Request, slug: str, pk: int) -> Response:
        services.set_withdraw(self.get_object())
        return self.reply(self.get_object())
