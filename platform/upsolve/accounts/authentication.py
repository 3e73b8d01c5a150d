from typing import Any

from django.http import HttpRequest
from rest_framework.authentication import TokenAuthentication
from rest_framework.exceptions import AuthenticationFailed

from upsolve.accounts.models import ApiToken, User


class BearerAuthentication(TokenAuthentication):
    keyword = "Bearer"

    def authenticate_credentials(self, key: str) -> tuple[User, None]:
        user = User.objects.filter(tokens__digest=ApiToken.digest_of(key), is_active=True).first()
        if user is None:
            raise AuthenticationFailed("The token is unknown or has been revoked.")
        return user, None


def attempted_email(request: HttpRequest, credentials: dict[str, Any] | None) -> str:
    """Failed sign-ins count against an account however its address is capitalised."""
    given = credentials or request.POST
    return str(given.get("username") or given.get("email") or "").strip().lower()
