from typing import Any

from django.db import transaction
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import mixins, serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from upsolve.courses.access import MEMBERS
from upsolve.courses.routes import WAIT, CourseRoutes, Names
from upsolve.mastery.heatmap import skill_summaries
from upsolve.mastery.placement import placement_of
from upsolve.mastery.selectors import grid_of
from upsolve.problems import selectors, services
from upsolve.problems.models import Problem, Skill
from upsolve.students.selectors import enrolled

_FOR_STUDENTS = (
    "id",
    "problem",
    "title",
    "url",
    "skills",
    "difficulty",
    "statement",
    "samples",
    "time_limit_ms",
    "memory_limit_mb",
)


class FactsSerializer(serializers.Serializer):
    id = serializers.IntegerField()
    problem = serializers.CharField(source="key")
    title = serializers.CharField()
    skills = Names()
    difficulty = serializers.IntegerField(allow_null=True, help_text="The one in service.")
    margin = serializers.IntegerField(allow_null=True)
    difficulty_source = serializers.CharField(source="source")
    dispute = serializers.CharField(help_text="How results disagree with its rating, if they do.")
    attempted = serializers.IntegerField()
    solved = serializers.IntegerField()
    is_hidden = serializers.BooleanField()


class ProblemSerializer(serializers.ModelSerializer):
    problem = serializers.CharField(source="key", max_length=200, required=False)
    skills = Names(required=False)
    is_hidden = serializers.BooleanField(required=False, help_text="A new problem starts hidden.")

    class Meta:
        model = Problem
        fields = [
            "id", "problem", "title", "url", "skills", "rating", "rating_override", "level",
            "is_hidden", "statement", "samples", "solution", "solution_language", "time_limit_ms",
            "memory_limit_mb", "max_score",
        ]  # fmt: skip


class BulkSerializer(serializers.Serializer):
    problems = Names(help_text="Their ids as imported.", max_length=20_000)
    action = serializers.ChoiceField(list(services.BULK_ACTIONS))
    skill = serializers.CharField(default="")


class ReadySerializer(serializers.Serializer):
    student = serializers.CharField(source="key")
    name = serializers.CharField()
    p_solve = serializers.FloatField()


class Problems(mixins.DestroyModelMixin, CourseRoutes):
    """Saving a statement queues its estimate. One problem also carries the list's fields."""

    queryset = Problem.objects.all()
    serializer_class = ProblemSerializer
    rules = {"retrieve": MEMBERS}

    def get_serializer_class(self) -> Any:
        others = {"list": FactsSerializer, "similar": FactsSerializer, "ready": ReadySerializer}
        return others.get(self.action, ProblemSerializer)

    @extend_schema(
        parameters=[
            OpenApiParameter("q"), OpenApiParameter("skill"), WAIT,
            OpenApiParameter("only", enum=list(selectors.KINDS)),
            OpenApiParameter("sort", enum=list(selectors.ORDERS)),
        ]
    )  # fmt: skip
    def list(self, request: Request, slug: str) -> Response:
        self.wait_until_fresh()
        chosen = selectors.Filter.of(request.query_params)
        return self.paged(selectors.problem_rows(placement_of(self.course), True, chosen))

    def retrieve(self, request: Request, slug: str, pk: int) -> Response:
        placement = placement_of(self.course)
        row = selectors.row_of(placement.bank, pk, self.access.sees_hidden)
        facts = FactsSerializer(placement.table.row(row, named=True)).data
        data = {**ProblemSerializer(self.get_object()).data, **facts}
        return Response(data if self.access.is_staff else {key: data[key] for key in _FOR_STUDENTS})

    def _save(self, problem: Problem, fields: dict[str, Any], status: int) -> Response:
        skills = fields.pop("skills", None)
        vars(problem).update(fields)
        return self.reply(services.problem_save(problem, self.request.user, skills), status)

    def create(self, request: Request, slug: str) -> Response:
        return self._save(Problem(course=self.course, is_hidden=True), self.given(), 201)

    def partial_update(self, request: Request, slug: str, pk: int) -> Response:
        return self._save(self.get_object(), self.given(partial=True), 200)

    def perform_destroy(self, instance: Problem) -> None:
        services.problem_delete(instance)

    @extend_schema(request=BulkSerializer, responses={204: None})
    @action(["post"], detail=False)
    def bulk(self, request: Request, slug: str) -> Response:
        given = self.given(BulkSerializer)
        chosen = self.course.problems.filter(key__in=given.pop("problems"))
        services.problems_change(self.course, chosen, **given)
        return Response(status=204)

    @extend_schema(responses=FactsSerializer(many=True))
    @action(detail=True)
    def similar(self, request: Request, slug: str, pk: int) -> Response:
        return self.paged(
            selectors.similar_problems(placement_of(self.course), self.get_object(), True)
        )

    @extend_schema(responses=ReadySerializer(many=True))
    @action(detail=True)
    def ready(self, request: Request, slug: str, pk: int) -> Response:
        """Students who have not solved it and stand a fair chance."""
        placement = placement_of(self.course)
        row = selectors.row_of(placement.bank, pk, True)
        return self.paged(selectors.readiness(placement, row, enrolled(self.course), False))


class SkillSerializer(serializers.Serializer):
    id = serializers.IntegerField(read_only=True)
    name = serializers.CharField(max_length=200)
    is_taught = serializers.BooleanField(required=False)


class SkillSummarySerializer(SkillSerializer):
    problems = serializers.IntegerField()
    students = serializers.IntegerField(help_text="Those with solid evidence.")
    mastery = serializers.FloatField(allow_null=True, help_text="Their mean.")


class Skills(mixins.DestroyModelMixin, CourseRoutes):
    """Renaming a skill to another's name merges the two."""

    queryset = Skill.objects.all()

    def get_serializer_class(self) -> Any:
        return SkillSummarySerializer if self.action == "list" else SkillSerializer

    def list(self, request: Request, slug: str) -> Response:
        return self.paged(
            skill_summaries(grid_of(placement_of(self.course), enrolled(self.course)))
        )

    def create(self, request: Request, slug: str) -> Response:
        given = self.given()
        return self._mark(services.skills_add(self.course, [given["name"]])[0], given, 201)

    @transaction.atomic
    def partial_update(self, request: Request, slug: str, pk: int) -> Response:
        skill, given = self.get_object(), self.given(partial=True)
        return self._mark(services.skill_rename(skill, given.get("name", skill.name)), given, 200)

    def _mark(self, skill: Skill, given: dict[str, Any], status: int) -> Response:
        skill.is_taught = given.get("is_taught", skill.is_taught)
        services.skills_mark_taught(
            self.course, self.course.skills.filter(pk=skill.pk), skill.is_taught
        )
        return self.reply(skill, status)

    def perform_destroy(self, instance: Skill) -> None:
        services.skill_delete(instance)
