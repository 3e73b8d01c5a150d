from typing import Any

from django.db.models import Q, QuerySet
from django_filters import rest_framework as filters
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import mixins, serializers
from rest_framework.decorators import action
from rest_framework.exceptions import PermissionDenied
from rest_framework.request import Request
from rest_framework.response import Response

from upsolve.courses.access import EVEN_ARCHIVED, INSTRUCTORS, MEMBERS, MEMBERS_WRITE, STAFF_WRITE
from upsolve.courses.routes import CourseRoutes, Names, StudentField
from upsolve.students import services
from upsolve.students.merging import students_merge
from upsolve.students.models import Handle, Note, Student
from upsolve.students.privacy import student_erase, student_record


class StudentSerializer(serializers.ModelSerializer):
    student = serializers.CharField(source="key", max_length=200, help_text="The id as imported.")
    sections = Names(required=False)
    has_account = serializers.SerializerMethodField()

    class Meta:
        model = Student
        fields = [
            "student",
            "name",
            "email",
            "sections",
            "is_dropped",
            "hides_spoilers",
            "has_account",
        ]

    def get_has_account(self, student: Student) -> bool:
        return student.user_id is not None


class MergeSerializer(serializers.Serializer):
    other = StudentField(help_text="The student who becomes part of this one.")


class StudentFilter(filters.FilterSet):
    section = filters.CharFilter("sections__name")
    is_dropped = filters.BooleanFilter()
    q = filters.CharFilter(method="search", help_text="Part of an id, name or address.")

    def search(self, students: QuerySet[Student], name: str, text: str) -> QuerySet[Student]:
        return students.filter(
            Q(key__icontains=text) | Q(name__icontains=text) | Q(email__icontains=text)
        )


class Students(mixins.ListModelMixin, mixins.RetrieveModelMixin, CourseRoutes):
    """A student reaches only themselves. Deleting one erases them for good."""

    queryset = Student.objects.all()
    serializer_class = StudentSerializer
    filterset_class = StudentFilter
    lookup_field, lookup_value_converter = "key", "path"
    rules = {"list": MEMBERS, "retrieve": MEMBERS, "record": INSTRUCTORS, "destroy": EVEN_ARCHIVED}

    def get_queryset(self) -> QuerySet[Student]:
        return self.access.students().order_by("key").prefetch_related("sections")

    def _save(self, student: Student, fields: dict[str, Any], status: int) -> Response:
        sections = fields.pop("sections", None)
        vars(student).update(fields)
        return self.reply(services.student_save(student, sections), status)

    def create(self, request: Request, slug: str) -> Response:
        return self._save(Student(course=self.course), self.given(), 201)

    def partial_update(self, request: Request, slug: str, key: str) -> Response:
        return self._save(self.access.student(key=key), self.given(partial=True), 200)

    def destroy(self, request: Request, slug: str, key: str) -> Response:
        student_erase(self.get_object(), request.user)
        return Response(status=204)

    @extend_schema(responses=OpenApiTypes.OBJECT)
    @action(detail=True)
    def record(self, request: Request, slug: str, key: str) -> Response:
        """Everything that the course holds on the student."""
        return Response(student_record(self.get_object(), request.user))

    @extend_schema(request=MergeSerializer)
    @action(["post"], detail=True)
    def merge(self, request: Request, slug: str, key: str) -> Response:
        students_merge(self.get_object(), self.given(MergeSerializer)["other"], request.user)
        return self.reply(self.get_object())

    @extend_schema(request=None)
    @action(["post"], detail=True)
    def unlink(self, request: Request, slug: str, key: str) -> Response:
        """Stops the student's account from signing in as them."""
        services.student_unlink(self.get_object(), request.user)
        return self.reply(self.get_object())


class ByStudent(filters.FilterSet):
    student = filters.CharFilter("student__key")


class HandleSerializer(serializers.ModelSerializer):
    student = StudentField()

    class Meta:
        model = Handle
        fields = ["id", "student", "judge", "name", "synced_at", "error"]


class RenameSerializer(serializers.Serializer):
    name = serializers.CharField(max_length=200)


class Handles(mixins.ListModelMixin, mixins.DestroyModelMixin, CourseRoutes):
    """Students' names on judges. A student may link their own."""

    queryset = Handle.objects.select_related("student").order_by("id")
    serializer_class = HandleSerializer
    filterset_class = ByStudent
    rules = {"list": MEMBERS, "create": MEMBERS_WRITE}

    def get_queryset(self) -> QuerySet[Handle]:
        return super().get_queryset().filter(student__in=self.access.students())

    def create(self, request: Request, slug: str) -> Response:
        given = self.given()
        if self.access.is_instructor:
            return self.reply(services.handle_set(**given), 201)
        if given["student"] != self.access.own:
            raise PermissionDenied
        return self.reply(services.own_handle_set(**given), 201)

    @extend_schema(request=RenameSerializer)
    def partial_update(self, request: Request, slug: str, pk: int) -> Response:
        old, name = self.get_object(), self.given(RenameSerializer)["name"]
        return self.reply(services.handle_set(old.student, old.judge, name, old))

    @extend_schema(parameters=[OpenApiParameter("work", bool, description="Also what it brought.")])
    def destroy(self, request: Request, *args: Any, **kwargs: Any) -> Response:
        services.handle_remove(self.get_object(), request.query_params.get("work") in ("1", "true"))
        return Response(status=204)


class NoteSerializer(serializers.ModelSerializer):
    student = StudentField()
    author = serializers.CharField(read_only=True, allow_null=True)

    class Meta:
        model = Note
        fields = ["id", "student", "author", "text", "written_at"]


class Notes(mixins.ListModelMixin, mixins.CreateModelMixin, mixins.DestroyModelMixin, CourseRoutes):
    """Private to the staff. Only its author may delete a note."""

    queryset = Note.objects.select_related("student", "author")
    serializer_class = NoteSerializer
    filterset_class = ByStudent
    course_field, rule = "student__course", STAFF_WRITE

    def perform_create(self, serializer: Any) -> None:
        serializer.save(author=self.request.user)

    def perform_destroy(self, instance: Note) -> None:
        if instance.author != self.request.user:
            raise PermissionDenied
        instance.delete()
