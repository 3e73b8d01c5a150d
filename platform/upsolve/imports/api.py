from dataclasses import asdict
from typing import Any

from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import mixins, parsers, serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from upsolve.courses.access import INSTRUCTORS
from upsolve.courses.routes import CourseRoutes
from upsolve.imports import uploads
from upsolve.imports.mapping import Mapping
from upsolve.imports.models import Import, Source, Upload
from upsolve.imports.sources import source_add, source_sync
from upsolve.imports.undo import import_undo
from upsolve.jobs.api import JobSerializer
from upsolve.jobs.models import Job


class UploadSerializer(serializers.ModelSerializer):
    files = serializers.CharField(source="__str__")
    job = serializers.SerializerMethodField()

    class Meta:
        model = Upload
        fields = ["id", "files", "job", "layouts", "preview", "result"]

    @extend_schema_field(JobSerializer(allow_null=True))
    def get_job(self, upload: Upload) -> Any:
        return (job := uploads.latest_job(upload)) and JobSerializer(job).data


class SendSerializer(serializers.Serializer):
    files = serializers.ListField(child=serializers.FileField(allow_empty_file=True))
    preview = serializers.BooleanField(default=False, help_text="Report, and store nothing yet.")


class MappingSerializer(serializers.Serializer):
    layout = serializers.CharField(help_text="One of the upload's `layouts`.")
    kind = serializers.CharField(default="")
    columns = serializers.DictField(child=serializers.CharField(allow_blank=True), default=dict)
    verdicts = serializers.DictField(child=serializers.CharField(), default=dict)
    full_marks = serializers.FloatField(default=None, allow_null=True)
    day_first = serializers.BooleanField(default=None, allow_null=True)


class RunSerializer(serializers.Serializer):
    preview = serializers.BooleanField(default=False)
    mappings = MappingSerializer(many=True, required=False)
    drops_absent = serializers.BooleanField(default=False)


class Uploads(
    mixins.ListModelMixin, mixins.RetrieveModelMixin, mixins.DestroyModelMixin, CourseRoutes
):
    """A job reads each upload. Once it is imported, `result` is the import's id."""

    queryset = Upload.objects.order_by("-id")
    serializer_class = UploadSerializer
    parser_classes = [parsers.MultiPartParser]
    rule = INSTRUCTORS

    @extend_schema(request=SendSerializer, responses={202: UploadSerializer})
    def create(self, request: Request, slug: str) -> Response:
        given = self.given(SendSerializer)
        return self.reply(
            uploads.upload_add(self.course, request.user, given["files"], given["preview"]), 202
        )

    @extend_schema(request=RunSerializer, responses={202: UploadSerializer})
    @action(["post"], detail=True, parser_classes=[parsers.JSONParser])
    def run(self, request: Request, slug: str, pk: int) -> Response:
        """Imports it, or previews it again, with any corrections to how its tables are read."""
        upload, given = self.get_object(), self.given(RunSerializer)
        chosen = {
            m.pop("layout"): asdict(Mapping(**m).checked()) for m in given.pop("mappings", [])
        }
        kind = Job.Kind.PREVIEW if given.pop("preview") else Job.Kind.IMPORT
        uploads.upload_rerun(upload, request.user, kind, mappings=upload.mappings | chosen, **given)
        return self.reply(upload, 202)

    def perform_destroy(self, instance: Upload) -> None:
        uploads.upload_discard(instance)


class ImportSerializer(serializers.ModelSerializer):
    class Meta:
        model = Import
        fields = ["id", "origin", "files", "started_at", "is_undone", "report"]


class Imports(mixins.ListModelMixin, mixins.RetrieveModelMixin, CourseRoutes):
    queryset = Import.objects.filter(is_published=True).defer("undo").order_by("-id")
    serializer_class = ImportSerializer
    filterset_fields = ["origin"]

    @extend_schema(request=None)
    @action(["post"], detail=True)
    def undo(self, request: Request, slug: str, pk: int) -> Response:
        import_undo(self.course, self.get_object(), request.user)
        return self.reply(self.get_object())


class SourceSerializer(serializers.ModelSerializer):
    class Meta:
        model = Source
        fields = [
            "id",
            "judge",
            "address",
            "contest",
            "token",
            "recommends_catalogue",
            "synced_at",
            "error",
        ]
        extra_kwargs = {"token": {"write_only": True}}


class SyncSerializer(serializers.Serializer):
    from_the_start = serializers.BooleanField(default=False)


class Sources(
    mixins.ListModelMixin, mixins.CreateModelMixin, mixins.DestroyModelMixin, CourseRoutes
):
    """The judges that the course syncs with."""

    queryset = Source.objects.all()
    serializer_class = SourceSerializer

    def perform_create(self, serializer: Any) -> None:
        source = Source(course=self.course, **serializer.validated_data)
        serializer.instance = source_add(source, self.request.user)

    @extend_schema(request=SyncSerializer, responses={202: JobSerializer})
    @action(["post"], detail=True)
    def sync(self, request: Request, slug: str, pk: int) -> Response:
        job = source_sync(self.get_object(), request.user, **self.given(SyncSerializer))
        return Response(JobSerializer(job).data, 202)
