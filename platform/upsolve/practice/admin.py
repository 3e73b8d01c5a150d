from django.contrib import admin

from upsolve.practice.models import Skip


@admin.register(Skip)
class SkipAdmin(admin.ModelAdmin):
    list_display = ["student", "problem", "created_at"]
    list_filter = ["student__course"]
    autocomplete_fields = ["student", "problem"]
