from typing import Any

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import mixins, serializers
from rest_framework.exceptions import PermissionDenied
from rest_framework.request import Request
from rest_framework.response import Response

from upsolve.courses.access import MEMBERS, MEMBERS_WRITE
from upsolve.courses.routes import WAIT, CourseRoutes
from upsolve.mastery.placement import placement_of
from upsolve.practice.ladder import PACES
from upsolve.practice.models import Skip
from upsolve.practice.selectors import Wish, plan_for
from upsolve.practice.services import problem_skip
from upsolve.sets.selectors import assigned_sets


class EntrySerializer(serializers.Serializer):
    id = serializers.IntegerField()
    problem = serializers.CharField()
    title = serializers.CharField()
    url = serializers.CharField(allow_blank=True)
    skills = serializers.ListField(child=serializers.CharField())
    difficulty = serializers.IntegerField(allow_null=True)
    p_solve = serializers.FloatField()


class RungSerializer(EntrySerializer):
    rank = serializers.IntegerField()
    band = serializers.CharField()
    reason = serializers.CharField()


class AssignedProblemSerializer(EntrySerializer):
    is_solved = serializers.BooleanField()


class AssignedSetSerializer(serializers.Serializer):
    title = serializers.CharField()
    deadline = serializers.DateTimeField()
    problems = AssignedProblemSerializer(many=True)


class PlanSerializer(serializers.Serializer):
    student = serializers.CharField()
    stale = serializers.BooleanField(help_text="Newer data is still being traced.")
    finished = serializers.BooleanField(help_text="Nothing is left to solve.")
    ladder = RungSerializer(many=True)
    upsolve = EntrySerializer(many=True)
    sets = AssignedSetSerializer(many=True)


class Recommendations(CourseRoutes):
    serializer_class = PlanSerializer
    rule = MEMBERS

    @extend_schema(
        parameters=[OpenApiParameter("skill"), OpenApiParameter("pace", enum=list(PACES)), WAIT]
    )
    def retrieve(self, request: Request, slug: str, key: str) -> Response:
        """A student's ladder from easy to hard, what they left unsolved, and their sets."""
        student = self.access.student(key=key)
        self.wait_until_fresh()
        placement = placement_of(self.course)
        plan = plan_for(placement, student, Wish.of(request.query_params))
        state = {"stale": self.course.is_stale, "finished": plan.is_finished}
        return self.reply(vars(plan) | state | {"sets": assigned_sets(placement, student)})


class SkipSerializer(serializers.Serializer):
    id = serializers.IntegerField(read_only=True)
    problem = serializers.CharField(source="problem.key")


class Skips(mixins.ListModelMixin, mixins.DestroyModelMixin, CourseRoutes):
    """Problems that you, as a student, have asked not to be offered again."""

    queryset = Skip.objects.select_related("problem").order_by("id")
    serializer_class = SkipSerializer
    course_field, rule = "student__course", MEMBERS_WRITE

    def get_queryset(self) -> QuerySet[Any]:
        return super().get_queryset().filter(student=self.access.own, problem__is_hidden=False)

    def create(self, request: Request, slug: str) -> Response:
        if not self.access.own:
            raise PermissionDenied
        problem = get_object_or_404(self.course.problems.all(), **self.given()["problem"])
        return self.reply(problem_skip(self.access.own, problem), 201)
