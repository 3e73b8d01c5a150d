from django.contrib import admin
from django.contrib.auth import views as auth
from django.urls import include, path

from upsolve.accounts import views as accounts
from upsolve.common import views as common
from upsolve.courses import views as courses
from upsolve.imports import views as imports
from upsolve.jobs import views as jobs
from upsolve.mastery import views as mastery
from upsolve.practice import views as practice
from upsolve.problems.views import bank, skills
from upsolve.sets import views as sets
from upsolve.students.views import roster, student

admin.site.site_header = admin.site.site_title = "Upsolve administration"

course_pages = [
    path("", mastery.overview, name="overview"),
    path("mastery/", mastery.heatmap, name="heatmap"),
    path("accuracy/", mastery.accuracy, name="accuracy"),
    path("people/", roster.roster, name="people"),
    path("people/add/", roster.add, name="add-student"),
    path("people/invite/", roster.invite, name="invite-students"),
    path("students/<int:pk>/", student.student, name="student"),
    path("students/<int:pk>/attempts/", student.attempts, name="attempts"),
    path("students/<int:pk>/notes/", student.note, name="note"),
    path("students/<int:pk>/practice/", practice.view_as, name="view-as"),
    path("students/<int:pk>/manage/", roster.manage, name="manage-student"),
    path("students/<int:pk>/handles/", roster.handle, name="handle"),
    path("students/<int:pk>/unlink/", roster.unlink, name="unlink"),
    path("students/<int:pk>/merge/", roster.merge, name="merge"),
    path("students/<int:pk>/record.json", roster.record, name="record"),
    path("students/<int:pk>/erase/", roster.erase, name="erase"),
    path("submissions/<int:pk>/exclude/", student.exclude, name="exclude"),
    path("problems/", bank.bank, name="problems"),
    path("problems/bulk/", bank.bulk, name="bulk"),
    path("problems/map/", bank.problem_map, name="problem-map"),
    path("problems/new/", bank.edit, name="new-problem"),
    path("problems/<int:pk>/", bank.problem, name="problem"),
    path("problems/<int:pk>/edit/", bank.edit, name="edit-problem"),
    path("problems/<int:pk>/delete/", bank.delete, name="delete-problem"),
    path("skills/", skills.skills, name="skills"),
    path("skills/add/", skills.add, name="add-skills"),
    path("skills/taught/", skills.mark_taught, name="mark-taught"),
    path("skills/<int:pk>/", skills.skill, name="skill"),
    path("skills/<int:pk>/change/", skills.change, name="change-skill"),
    path("sets/", sets.sets, name="sets"),
    path("sets/<int:pk>/", sets.problem_set, name="set"),
    path("sets/<int:pk>/change/", sets.change, name="change-set"),
    path("data/", imports.data, name="data"),
    path("data/send/", imports.send, name="send"),
    path("data/uploads/<int:pk>/", imports.upload, name="upload"),
    path("data/imports/<int:pk>/", imports.report, name="import"),
    path("data/sources/", imports.add_source, name="add-source"),
    path("data/sources/<int:pk>/", imports.change_source, name="change-source"),
    path("models/", jobs.models, name="models"),
    path("models/<str:model>/train/", jobs.train, name="train"),
    path("models/<str:model>/use/<int:number>/", jobs.use_version, name="use-version"),
    path("freshness/", jobs.freshness, name="freshness"),
    path("jobs/<int:pk>/", jobs.progress, name="job"),
    path("jobs/<int:pk>/cancel/", jobs.cancel, name="cancel-job"),
    path("practice/", practice.practice, name="practice"),
    path("practice/skip/<int:pk>/", practice.skip, name="skip"),
    path("practice/unskip/", practice.unskip, name="unskip"),
    path("practice/spoilers/", practice.spoilers, name="spoilers"),
    path("practice/handle/", practice.link_handle, name="link-handle"),
    path("settings/", courses.settings, name="settings"),
    path("settings/archive/", courses.archive, name="archive"),
    path("settings/copy/", courses.copy, name="copy"),
    path("settings/invite/", courses.invite, name="invite-staff"),
    path("settings/revoke/", courses.revoke_invitations, name="revoke-invitations"),
    path("settings/staff/<int:pk>/remove/", courses.remove_staff, name="remove-staff"),
    path("projector/", courses.projector, name="projector"),
    path("export/<str:what>.csv", courses.export, name="export"),
]
urlpatterns = [
    path("", courses.home, name="home"),
    path("healthz", common.health, name="health"),
    path("readyz", common.readiness, name="ready"),
    path("sign-in/", auth.LoginView.as_view(template_name="accounts/sign_in.html"), name="sign-in"),
    path("sign-out/", auth.LogoutView.as_view(), name="sign-out"),
    path("account/", accounts.account, name="account"),
    path("password/", accounts.PasswordChange.as_view(), name="password"),
    path("password/reset/", accounts.PasswordReset.as_view(), name="reset"),
    path(
        "password/reset/<uidb64>/<token>/",
        accounts.PasswordResetConfirm.as_view(),
        name="password_reset_confirm",
    ),
    path("first-run/<slug:secret>/", accounts.first_run, name="first-run"),
    path("join/<slug:secret>/", accounts.join, name="join"),
    path("new-course/", courses.create, name="new-course"),
    path("courses/<slug:slug>/", include(course_pages)),
    path("api/v1/", include("upsolve.config.api_urls")),
    path("admin/", admin.site.urls),
]
