from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from upsolve.courses.routes import CourseRoutes
from upsolve.jobs.models import Job, ModelVersion
from upsolve.jobs.services import job_cancel, job_enqueue
from upsolve.jobs.versions import version_choose


class JobSerializer(serializers.ModelSerializer):
    class Meta:
        model = Job
        fields = ["id", "kind", "state", "stage", "percent", "message", "attempts", "created_at"]


class StartSerializer(serializers.Serializer):
    kind = serializers.ChoiceField(
        ["refresh", "encode", "review", "train-tracing", "train-difficulty"]
    )


class Jobs(mixins.ListModelMixin, mixins.RetrieveModelMixin, CourseRoutes):
    queryset = Job.objects.all()
    serializer_class = JobSerializer
    filterset_fields = ["kind", "state"]

    @extend_schema(request=StartSerializer, responses={202: JobSerializer})
    def create(self, request: Request, slug: str) -> Response:
        return self.reply(
            job_enqueue(self.course, self.given(StartSerializer)["kind"], request.user), 202
        )

    @extend_schema(request=None)
    @action(["post"], detail=True)
    def cancel(self, request: Request, slug: str, pk: int) -> Response:
        job_cancel(job := self.get_object())
        return self.reply(job)


class VersionSerializer(serializers.ModelSerializer):
    class Meta:
        model = ModelVersion
        fields = ["model", "number", "in_service", "summary", "fault", "created_at"]
        validators: list[Any] = []


class ChoiceSerializer(serializers.Serializer):
    model = serializers.ChoiceField(ModelVersion.Model.values)
    number = serializers.IntegerField(min_value=0, help_text="0 is the starter.")


class Models(mixins.ListModelMixin, CourseRoutes):
    """A course's trained versions. While none of a model is in service, the starter is."""

    queryset = ModelVersion.objects.all()
    serializer_class = VersionSerializer

    @extend_schema(request=ChoiceSerializer, responses={204: None})
    @action(["post"], detail=False)
    def use(self, request: Request, slug: str) -> Response:
        version_choose(self.course, **self.given(ChoiceSerializer))
        return Response(status=204)
