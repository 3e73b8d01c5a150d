from django.conf import settings
from django.contrib.auth.decorators import login_required
from django.urls import include, path
from django.views.decorators.csp import csp_override
from drf_spectacular.views import SpectacularJSONAPIView, SpectacularSwaggerSplitView
from rest_framework.routers import SimpleRouter

from upsolve.accounts import api as accounts
from upsolve.courses import api as courses
from upsolve.estimates import api as estimates
from upsolve.imports import api as imports
from upsolve.jobs import api as jobs
from upsolve.mastery import api as mastery
from upsolve.practice import api as practice
from upsolve.problems import api as problems
from upsolve.sets import api as sets
from upsolve.students import api as students
from upsolve.submissions import api as submissions

app_name = "api"

site = SimpleRouter(use_regex_path=False)
site.register("courses", courses.Courses, "courses")
site.register("tokens", accounts.Tokens, "tokens")

course = SimpleRouter(use_regex_path=False)
for prefix, routes in {
    "activity": mastery.Activity,
    "attention": mastery.Attention,
    "audit": courses.Audit,
    "estimates": estimates.Estimates,
    "handles": students.Handles,
    "imports": imports.Imports,
    "invitations": courses.Invitations,
    "jobs": jobs.Jobs,
    "mastery": mastery.MasteryRoutes,
    "models": jobs.Models,
    "notes": students.Notes,
    "problems": problems.Problems,
    "sections": courses.Sections,
    "sets": sets.Sets,
    "skills": problems.Skills,
    "skips": practice.Skips,
    "sources": imports.Sources,
    "staff": courses.Staff,
    "students": students.Students,
    "submissions": submissions.Submissions,
    "uploads": imports.Uploads,
}.items():
    course.register(prefix, routes, prefix)

course_routes = [
    path(
        "", courses.OneCourse.as_view({"get": "retrieve", "patch": "partial_update"}), name="course"
    ),
    path("copy/", courses.OneCourse.as_view({"post": "copy"}), name="copy"),
    path("exports/<str:what>.csv", courses.OneCourse.as_view({"get": "export"}), name="export"),
    path("review/", mastery.ReviewRoutes.as_view({"get": "retrieve"}), name="review"),
    path(
        "students/<path:key>/history/",
        mastery.MasteryRoutes.as_view({"get": "history"}),
        name="history",
    ),
    path(
        "students/<path:key>/recommendations/",
        practice.Recommendations.as_view({"get": "retrieve"}),
        name="recommendations",
    ),
    # Longest first, since a student's id may hold a slash.
    *reversed(course.urls),
]
# Swagger UI styles its elements inline. The page holds no user's text.
browse = csp_override(settings.SECURE_CSP | {"style-src": ["'self'", "'unsafe-inline'"]})(
    SpectacularSwaggerSplitView.as_view(url_name="api:schema")
)
urlpatterns = [
    path("", login_required(browse), name="browse"),
    path("schema/", SpectacularJSONAPIView.as_view(), name="schema"),
    path("courses/<slug:slug>/", include(course_routes)),
    *site.urls,
]
