from django.contrib import admin

from upsolve.common.admin import ReadOnlyAdmin
from upsolve.courses.staleness import MarksCourseStale
from upsolve.problems.models import Contest, Problem, Skill, TagRule, TwinId


@admin.register(Problem)
class ProblemAdmin(MarksCourseStale):
    list_display = ["key", "title", "course", "rating", "rating_override", "is_hidden"]
    list_filter = ["course", "is_hidden"]
    list_select_related = ["course"]
    search_fields = ["key", "title"]
    autocomplete_fields = ["skills"]
    ordering = ["-id"]
    list_per_page = 50


@admin.register(Skill)
class SkillAdmin(MarksCourseStale):
    list_display = ["name", "course", "is_taught"]
    list_editable = ["is_taught"]
    list_filter = ["course", "is_taught"]
    list_select_related = ["course"]
    search_fields = ["name"]


@admin.register(TwinId)
class TwinIdAdmin(MarksCourseStale):
    list_display = ["alias", "key", "course"]
    list_filter = ["course"]
    search_fields = ["alias", "key"]


@admin.register(TagRule)
class TagRuleAdmin(MarksCourseStale):
    list_display = ["tag", "skill", "course"]
    list_filter = ["course"]
    list_select_related = ["course", "skill"]
    autocomplete_fields = ["skill"]


@admin.register(Contest)
class ContestAdmin(ReadOnlyAdmin):
    list_display = ["key", "course", "starts_at", "ends_at"]
    list_select_related = ["course"]
    search_fields = ["key"]
