from typing import Any

from django.db.models import QuerySet
from django_filters import rest_framework as filters
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from upsolve.courses.routes import CourseRoutes
from upsolve.imports.services import submissions_push
from upsolve.submissions.models import Submission
from upsolve.submissions.selectors import submissions_of
from upsolve.submissions.services import submission_exclude

_MOST_PUSHED = 1000


class SubmissionSerializer(serializers.ModelSerializer):
    student = serializers.CharField(source="student.key", read_only=True)
    problem = serializers.CharField(source="problem.key", read_only=True)

    class Meta:
        model = Submission
        read_only_fields = [
            "judge",
            "judge_id",
            "submitted_at",
            "verdict",
            "score",
            "language",
            "is_team",
        ]
        fields = ["id", "student", "problem", *read_only_fields, "is_excluded"]


class PushSerializer(serializers.Serializer):
    id = serializers.CharField(help_text="Your own. Sending it again updates the verdict.")
    student = serializers.CharField()
    problem = serializers.CharField()
    submitted_at = serializers.CharField(help_text="Such as 2026-03-14T09:30:00Z.")
    verdict = serializers.CharField(required=False, help_text="If left out, the score decides.")
    score = serializers.FloatField(required=False)
    max_score = serializers.FloatField(required=False)
    language = serializers.CharField(required=False)
    team = serializers.BooleanField(required=False)


class SubmissionFilter(filters.FilterSet):
    student = filters.CharFilter("student__key")
    problem = filters.CharFilter("problem__key")
    skill = filters.CharFilter("problem__skills__name")
    is_excluded = filters.BooleanFilter()


class Submissions(mixins.ListModelMixin, CourseRoutes):
    queryset = Submission.objects.order_by("id")
    serializer_class = SubmissionSerializer
    filterset_class = SubmissionFilter

    def get_queryset(self) -> QuerySet[Any]:
        own = [field.name for field in Submission._meta.fields]
        rows = submissions_of(self.course).order_by("id").select_related("student", "problem")
        return rows.only(*own, "student__key", "problem__key")

    @extend_schema(request=PushSerializer(many=True), responses=OpenApiTypes.OBJECT)
    def create(self, request: Request, slug: str) -> Response:
        """For an autograder: a list of up to 1,000, stored all or none. Repeats add nothing."""
        rows = self.given(PushSerializer, many=True, max_length=_MOST_PUSHED)
        return Response(submissions_push(self.course, rows).as_dict())

    def partial_update(self, request: Request, slug: str, pk: int) -> Response:
        """Excludes a submission from the evidence, or brings it back."""
        submission = self.get_object()
        submission_exclude(submission, self.given().get("is_excluded", submission.is_excluded))
        return self.reply(submission)
