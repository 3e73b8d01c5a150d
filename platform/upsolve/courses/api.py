from typing import Any

from django.db.models import QuerySet
from django.http import Http404, HttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import mixins, serializers, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from upsolve.courses import invitations, services
from upsolve.courses.access import EVEN_ARCHIVED, INSTRUCTORS, MEMBERS
from upsolve.courses.copying import course_copy
from upsolve.courses.exports import EXPORTS, download
from upsolve.courses.models import AuditEntry, Course, Membership, Section
from upsolve.courses.routes import CourseRoutes, Names, StudentField
from upsolve.courses.selectors import courses_of


class CourseSerializer(serializers.ModelSerializer):
    levels = Names(required=False)
    stale = serializers.BooleanField(source="is_stale", read_only=True)

    class Meta:
        model = Course
        fields = [
            "slug",
            "title",
            "time_zone",
            "levels",
            "is_archived",
            "is_simulated",
            "synced_at",
            "stale",
        ]
        read_only_fields = ["is_simulated"]
        extra_kwargs = {"slug": {"required": False}}


class CopySerializer(serializers.Serializer):
    title = serializers.CharField(max_length=200)


class Courses(mixins.ListModelMixin, mixins.CreateModelMixin, viewsets.GenericViewSet):
    """The courses that you are in. Anyone who is an instructor somewhere may create one."""

    queryset = Course.objects.all()
    serializer_class = CourseSerializer

    def get_queryset(self) -> QuerySet[Course]:
        user: Any = self.request.user
        return courses_of(user)

    def perform_create(self, serializer: Any) -> None:
        user: Any = self.request.user
        serializer.instance = services.course_create(user, **serializer.validated_data)


class OneCourse(CourseRoutes):
    serializer_class = CourseSerializer
    rules = {"retrieve": MEMBERS, "partial_update": EVEN_ARCHIVED, "copy": EVEN_ARCHIVED}

    def retrieve(self, request: Request, slug: str) -> Response:
        return self.reply(self.course)

    def partial_update(self, request: Request, slug: str) -> Response:
        fields = self.given(instance=self.course, partial=True)
        return self.reply(services.course_update(self.course, request.user, **fields))

    @extend_schema(request=CopySerializer, responses={201: CourseSerializer})
    def copy(self, request: Request, slug: str) -> Response:
        """A new course with this one's staff, skills, problems and sets, and no students."""
        return self.reply(
            course_copy(self.course, self.access.user, **self.given(CopySerializer)), 201
        )

    @extend_schema(
        parameters=[
            OpenApiParameter("what", location="path", enum=list(EXPORTS)),
        ],
        responses={(200, "text/csv"): OpenApiTypes.STR},
    )
    def export(self, request: Request, slug: str, what: str) -> HttpResponse:
        if what not in EXPORTS:
            raise Http404
        self.wait_until_fresh()
        return download(self.course, request.user, what)

    def perform_content_negotiation(self, request: Request, force: bool = False) -> Any:
        return super().perform_content_negotiation(request, force=True)  # an export is not JSON


class SectionSerializer(serializers.ModelSerializer):
    class Meta:
        model = Section
        fields = ["id", "name"]


class Sections(mixins.ListModelMixin, CourseRoutes):
    """A section comes into being when a student is put in it."""

    queryset = Section.objects.all()
    serializer_class = SectionSerializer


class MemberSerializer(serializers.ModelSerializer):
    email = serializers.EmailField(source="user.email")

    class Meta:
        model = Membership
        fields = ["id", "email", "role"]


class Staff(mixins.ListModelMixin, mixins.DestroyModelMixin, CourseRoutes):
    queryset = Membership.objects.select_related("user").order_by("id")
    serializer_class = MemberSerializer
    rule = EVEN_ARCHIVED

    def perform_destroy(self, instance: Membership) -> None:
        services.staff_remove(instance, self.access.user)


class InvitationSerializer(serializers.Serializer):
    role = serializers.ChoiceField(Membership.Role.choices, required=False, help_text="For staff.")
    email = serializers.EmailField(required=False, max_length=254)
    students = serializers.ListField(child=StudentField(), required=False)


class LinkSerializer(serializers.Serializer):
    who = serializers.CharField()
    email = serializers.CharField()
    url = serializers.CharField()


class SentSerializer(serializers.Serializer):
    links = LinkSerializer(many=True)
    outcome = serializers.CharField()


class Invitations(CourseRoutes):
    serializer_class = SentSerializer

    @extend_schema(request=InvitationSerializer, responses={201: SentSerializer})
    def create(self, request: Request, slug: str) -> Response:
        """Invites someone to the staff if `role` is given, and otherwise the `students`."""
        given, absolute = self.given(InvitationSerializer), request.build_absolute_uri
        students = given.pop("students", [])
        if "role" in given:
            return self.reply(
                invitations.invite_staff(self.course, request.user, absolute, **given), 201
            )
        return self.reply(invitations.invite_students(self.course, absolute, students), 201)

    @extend_schema(request=None, responses={204: None})
    @action(["post"], detail=False)
    def revoke(self, request: Request, slug: str) -> Response:
        self.course.invitations.all().delete()
        return Response(status=204)


class AuditSerializer(serializers.ModelSerializer):
    user = serializers.CharField(allow_null=True)

    class Meta:
        model = AuditEntry
        fields = ["at", "user", "action", "detail"]


class Audit(mixins.ListModelMixin, CourseRoutes):
    queryset = AuditEntry.objects.select_related("user")
    serializer_class = AuditSerializer
    filterset_fields = ["action"]
    rule = INSTRUCTORS
