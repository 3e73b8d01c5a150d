from django.contrib import admin

from upsolve.common.admin import ReadOnlyAdmin
from upsolve.sets.models import ProblemSet, SetItem


@admin.register(ProblemSet)
class ProblemSetAdmin(ReadOnlyAdmin):
    list_display = ["title", "course", "kind", "round"]
    list_filter = ["course", "kind"]


@admin.register(SetItem)
class SetItemAdmin(ReadOnlyAdmin):
    list_display = ["problem_set", "problem", "forecast"]
