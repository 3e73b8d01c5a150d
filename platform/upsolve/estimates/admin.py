from django.contrib import admin

from upsolve.common.admin import ReadOnlyAdmin
from upsolve.estimates.models import Estimate


@admin.register(Estimate)
class EstimateAdmin(ReadOnlyAdmin):
    list_display = ["problem", "rating", "low", "high", "level", "used_encoders"]
    list_filter = ["problem__course", "level"]
    search_fields = ["problem__key", "problem__title"]
