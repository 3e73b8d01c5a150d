from django_filters import rest_framework as filters
from rest_framework import mixins, serializers

from upsolve.courses.routes import CourseRoutes
from upsolve.estimates.models import Estimate


class EstimateSerializer(serializers.ModelSerializer):
    id = serializers.IntegerField(source="problem_id", help_text="The problem's.")
    problem = serializers.CharField(source="problem.key")
    level_chances = serializers.SerializerMethodField()

    class Meta:
        model = Estimate
        fields = [
            "id", "problem", "rating", "low", "high", "level", "level_chances", "skills", "reasons",
            "caution", "used_encoders",
        ]  # fmt: skip

    def get_level_chances(self, estimate: Estimate) -> dict[str, float]:
        return dict(estimate.level_chances)


class EstimateFilter(filters.FilterSet):
    problem = filters.CharFilter("problem__key")
    level = filters.CharFilter()


class Estimates(mixins.ListModelMixin, CourseRoutes):
    """What statements and solutions suggest. Save a problem, or queue `encode`, to get more."""

    queryset = Estimate.objects.select_related("problem").order_by("problem")
    serializer_class = EstimateSerializer
    filterset_class = EstimateFilter
    course_field = "problem__course"
