from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from upsolve.courses.api import WAIT, fresh_access
from upsolve.mastery.placement import placement_of
from upsolve.practice.selectors import plan_for


class ProblemSerializer(serializers.Serializer):
    problem = serializers.CharField()
    title = serializers.CharField()
    url = serializers.CharField(allow_blank=True)
    skills = serializers.ListField(child=serializers.CharField())
    difficulty = serializers.IntegerField()
    p_solve = serializers.FloatField()


class RungSerializer(ProblemSerializer):
    rank = serializers.IntegerField()
    band = serializers.CharField()
    reason = serializers.CharField()


class PlanSerializer(serializers.Serializer):
    student = serializers.CharField()
    stale = serializers.BooleanField(help_text="Newer data is still being traced.")
    finished = serializers.BooleanField(help_text="Nothing is left to solve.")
    ladder = RungSerializer(many=True)
    upsolve = ProblemSerializer(many=True)


class Recommendations(APIView):
    @extend_schema(parameters=[WAIT], responses=PlanSerializer)
    def get(self, request: Request, slug: str, student: str) -> Response:
        """A student's ladder from easy to hard, and the problems they tried and left unsolved."""
        access = fresh_access(request, slug)
        plan = plan_for(placement_of(access.course), access.student(key=student))
        state = {"stale": access.course.is_stale, "finished": plan.is_finished}
        return Response(PlanSerializer(vars(plan) | state).data)
