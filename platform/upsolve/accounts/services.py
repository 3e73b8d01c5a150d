import secrets

from django.core.exceptions import ValidationError
from django.core.validators import validate_email
from django.utils.crypto import salted_hmac

from upsolve.accounts.models import ApiToken, User
from upsolve.common.errors import UserError


def user_for(email: str) -> User:
    """The person with this address. A new one cannot sign in until given a password."""
    try:
        validate_email(email)
    except ValidationError:
        raise UserError(f"“{email}” is not an e-mail address.") from None
    return User.objects.filter(email=email.lower()).first() or User.objects.create_user(email)


def password_generate(user: User) -> str:
    password = "-".join(secrets.token_hex(3) for _ in range(4))
    user.set_password(password)
    user.save(update_fields=["password"])
    return password


def token_issue(user: User) -> str:
    secret = f"ups_{secrets.token_urlsafe(32)}"
    ApiToken.objects.create(user=user, digest=ApiToken.digest_of(secret), prefix=secret[:10])
    return secret


def first_run_secret() -> str | None:
    """For the link that makes the site's first administrator. It dies once there is one."""
    if User.objects.filter(is_superuser=True).exists():
        return None
    return salted_hmac("upsolve.first-run", "", algorithm="sha256").hexdigest()[:32]
