from django.contrib import admin
from django.contrib.auth import views as auth
from django.urls import include, path
from drf_spectacular.views import SpectacularAPIView

from upsolve.accounts.views import PasswordChange
from upsolve.common.views import health
from upsolve.courses import views as courses
from upsolve.jobs import views as jobs
from upsolve.mastery import api as mastery_api
from upsolve.mastery import views as mastery
from upsolve.practice import api as practice_api
from upsolve.practice import views as practice
from upsolve.problems import views as problems
from upsolve.students import views as students

admin.site.site_header = admin.site.site_title = "Upsolve administration"

course_pages = [
    path("", mastery.heatmap, name="heatmap"),
    path("students/<int:student_id>/", students.student, name="student"),
    path("problems/", problems.bank, name="problems"),
    path("problems/map/", problems.problem_map, name="problem-map"),
    path("problems/<int:problem_id>/", problems.problem, name="problem"),
    path("accuracy/", mastery.accuracy, name="accuracy"),
    path("models/", jobs.models, name="models"),
    path("models/jobs/", jobs.progress, name="jobs"),
    path("models/<str:model>/train/", jobs.train, name="train"),
    path("models/<str:model>/use/<int:number>/", jobs.use_version, name="use-version"),
    path("practice/", practice.practice, name="practice"),
    path("practice/skip/<int:problem_id>/", practice.skip, name="skip"),
    path("practice/unskip/", practice.unskip, name="unskip"),
    path("export/<str:what>.csv", courses.export, name="export"),
]
course_api = [
    path("mastery/", mastery_api.MasteryList.as_view(), name="api-mastery"),
    path(
        "students/<path:student>/recommendations/",
        practice_api.Recommendations.as_view(),
        name="api-recommendations",
    ),
]
urlpatterns = [
    path("", courses.home, name="home"),
    path("healthz", health, name="health"),
    path("sign-in/", auth.LoginView.as_view(template_name="accounts/sign_in.html"), name="sign-in"),
    path("sign-out/", auth.LogoutView.as_view(), name="sign-out"),
    path("password/", PasswordChange.as_view(), name="password"),
    path("courses/<slug:slug>/", include(course_pages)),
    path("api/v1/courses/<slug:slug>/", include(course_api)),
    path("api/v1/schema/", SpectacularAPIView.as_view(), name="api-schema"),
    path("admin/", admin.site.urls),
]
