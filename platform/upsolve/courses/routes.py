"""What a course's API routes share: the pages' access check, and only that course's rows."""

import time
from typing import Any

from django.conf import settings
from django.db.models import QuerySet
from drf_spectacular.utils import OpenApiParameter
from rest_framework import serializers, viewsets
from rest_framework.request import Request
from rest_framework.response import Response

from upsolve.courses.access import STAFF, Access, Rule, access_to
from upsolve.jobs.models import Job
from upsolve.jobs.services import job_ensure
from upsolve.students.models import Student

WAIT = OpenApiParameter("wait", bool, description="Send 0 to take stale figures at once.")


class CourseRoutes(viewsets.GenericViewSet):
    rule = STAFF
    rules: dict[str, Rule] = {}  # by action, where it differs
    course_field = "course"
    lookup_value_converter = "int"
    access: Access

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        rule = self.rules.get(self.action, self.rule)
        self.access = access_to(request.user, kwargs["slug"], rule, request.method)
        self.course = self.access.course

    def get_queryset(self) -> QuerySet[Any]:
        return super().get_queryset().filter(**{self.course_field: self.course})

    def given(self, kind: Any = None, **options: Any) -> Any:
        """The request's body, checked."""
        options |= {"data": self.request.data, "context": self.get_serializer_context()}
        serializer = (kind or self.get_serializer_class())(**options)
        serializer.is_valid(raise_exception=True)
        return serializer.validated_data

    def reply(self, row: Any, status: int = 200) -> Response:
        return Response(self.get_serializer(row).data, status)

    def paged(self, rows: Any) -> Response:
        shown = self.get_serializer(self.paginate_queryset(rows), many=True)
        return self.get_paginated_response(shown.data)

    def wait_until_fresh(self) -> None:
        """A script that has just imported expects the new figures, so it waits a while for them."""
        course = self.course
        if course.is_stale and self.request.query_params.get("wait") not in ("0", "false"):
            job_ensure(course, Job.Kind.REFRESH)
            deadline, wanted = time.monotonic() + settings.UPSOLVE_API_WAIT_SECONDS, course.revision
            while course.traced_revision < wanted and time.monotonic() < deadline:
                time.sleep(0.05)
                course.refresh_from_db()


class StudentField(serializers.SlugRelatedField):
    """A student, by id, among those that the caller may reach."""

    def __init__(self, **options: Any) -> None:
        super().__init__("key", queryset=Student.objects.none(), **options)

    def get_queryset(self) -> QuerySet[Any]:
        return self.context["view"].access.students()

    def to_internal_value(self, data: Any) -> Any:
        return super().to_internal_value(serializers.CharField().run_validation(data))


class Names(serializers.ListField):
    """A list of names, read from related rows or from a list."""

    child = serializers.CharField(max_length=200)

    def to_representation(self, data: Any) -> list[str]:
        return list(map(str, data.all() if hasattr(data, "all") else data))
