from typing import Any

from django.db.models import QuerySet
from rest_framework import mixins, serializers, viewsets

from upsolve.accounts.models import ApiToken
from upsolve.accounts.services import token_issue


class TokenSerializer(serializers.ModelSerializer):
    token = serializers.CharField(read_only=True, help_text="Given once, on creation.")

    class Meta:
        model = ApiToken
        fields = ["id", "prefix", "created_at", "token"]


class Tokens(
    mixins.ListModelMixin,
    mixins.CreateModelMixin,
    mixins.DestroyModelMixin,
    viewsets.GenericViewSet,
):
    """Your own API tokens. Deleting one revokes it."""

    queryset = ApiToken.objects.order_by("id")
    serializer_class = TokenSerializer
    lookup_value_converter = "int"

    def get_queryset(self) -> QuerySet[ApiToken]:
        return super().get_queryset().filter(user=self.request.user.pk)

    def perform_create(self, serializer: Any) -> None:
        user: Any = self.request.user
        secret = token_issue(user)
        serializer.instance = user.tokens.get(digest=ApiToken.digest_of(secret))
        serializer.instance.token = secret
