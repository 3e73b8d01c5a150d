from typing import Any

from django.contrib import admin
from django.http import HttpRequest

from upsolve.common.admin import ReadOnlyAdmin
from upsolve.courses.models import AuditEntry, Course, Invitation, Membership, Section
from upsolve.imports.uploads import upload_discard
from upsolve.jobs.models import ModelVersion
from upsolve.jobs.versions import versions_delete


class MembershipInline(admin.TabularInline):
    model = Membership
    autocomplete_fields = ["user"]
    extra = 1


@admin.register(Course)
class CourseAdmin(admin.ModelAdmin):
    list_display = ["title", "slug", "time_zone", "synced_at", "is_simulated"]
    search_fields = ["title", "slug"]
    prepopulated_fields = {"slug": ["title"]}
    inlines = [MembershipInline]

    def delete_model(self, request: HttpRequest, obj: Course) -> None:
        """With its stored files, which hold student data too."""
        for upload in obj.uploads.all():
            upload_discard(upload)
        for model in ModelVersion.Model.values:
            versions_delete(obj, model)
        obj.delete()

    def delete_queryset(self, request: HttpRequest, queryset: Any) -> None:
        for course in queryset:
            self.delete_model(request, course)

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        """Counts what would go. Django would list each of a million submissions."""
        counts = {
            name: sum(getattr(course, name).count() for course in objs)
            for name in ("students", "problems", "submissions")
        }
        forbidden = set() if getattr(request.user, "is_superuser", False) else set(counts)
        return [str(course) for course in objs], counts, forbidden, []


@admin.register(Membership)
class MembershipAdmin(admin.ModelAdmin):
    list_display = ["user", "course", "role"]
    list_filter = ["course", "role"]
    autocomplete_fields = ["user"]


@admin.register(Section)
class SectionAdmin(admin.ModelAdmin):
    list_display = ["name", "course"]
    list_filter = ["course"]
    search_fields = ["name"]


@admin.register(Invitation)
class InvitationAdmin(ReadOnlyAdmin):
    list_display = ["course", "role", "email", "expires_at"]
    list_filter = ["course"]


@admin.register(AuditEntry)
class AuditEntryAdmin(ReadOnlyAdmin):
    list_display = ["at", "course", "user", "action", "detail"]
    list_filter = ["course", "action"]
    list_select_related = ["course", "user"]

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False
