"""What the API's course routes share."""

import time

from django.conf import settings
from drf_spectacular.utils import OpenApiParameter
from rest_framework.request import Request

from upsolve.courses.access import Access, Rank, access_to
from upsolve.jobs.services import refresh_soon

WAIT = OpenApiParameter("wait", bool, description="Send 0 to take stale figures at once.")


def fresh_access(request: Request, slug: str) -> Access:
    """A script that has just imported expects the new figures, so it waits a while for them."""
    access = access_to(request.user, slug, Rank.STUDENT)
    course = access.course
    if course.is_stale and request.query_params.get("wait") not in ("0", "false"):
        refresh_soon(course)
        deadline = time.monotonic() + settings.UPSOLVE_API_WAIT_SECONDS
        while course.is_stale and time.monotonic() < deadline:
            time.sleep(0.05)
            course.refresh_from_db()
    return access
