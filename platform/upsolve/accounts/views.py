from typing import Any

from django.conf import settings
from django.contrib.auth import login
from django.contrib.auth import views as auth
from django.contrib.auth.decorators import login_not_required
from django.contrib.messages.views import SuccessMessageMixin
from django.core.cache import cache
from django.db import transaction
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse_lazy
from django.utils.crypto import constant_time_compare
from django.views.decorators.cache import never_cache

from upsolve.accounts.forms import NewAccountForm
from upsolve.accounts.models import ApiToken, User
from upsolve.accounts.services import first_run_secret, token_issue
from upsolve.common.errors import UserError
from upsolve.courses.invitations import invitation_accept, invitation_find
from upsolve.courses.pages import number_in, submitted

_RESET_PAUSE_SECONDS = 300


class PasswordChange(SuccessMessageMixin, auth.PasswordChangeView):
    template_name = "accounts/password.html"
    success_url = reverse_lazy("home")
    success_message = "Your password has been changed."


class PasswordReset(SuccessMessageMixin, auth.PasswordResetView):
    template_name = "accounts/reset.html"
    email_template_name = "accounts/reset_email.txt"
    success_url = reverse_lazy("sign-in")
    success_message = "If that address has an account, a link is on its way to it."

    def get_context_data(self, **context: Any) -> dict[str, Any]:
        return super().get_context_data(sends_email=bool(settings.MAILERS), **context)

    def form_valid(self, form: Any) -> HttpResponse:
        """One letter in a while for each address, or the form could flood someone."""
        key = f"reset-{ApiToken.digest_of(form.cleaned_data['email'].lower())}"
        if settings.MAILERS and cache.add(key, True, _RESET_PAUSE_SECONDS):
            return super().form_valid(form)
        return redirect(self.success_url)


class PasswordResetConfirm(SuccessMessageMixin, auth.PasswordResetConfirmView):
    template_name = "accounts/password.html"
    success_url = reverse_lazy("sign-in")
    success_message = "Your password has been changed."


@never_cache
def account(request: Any) -> HttpResponse:
    secret = None
    if request.method == "POST" and "revoke" in request.POST:
        request.user.tokens.filter(pk=number_in(request.POST, "revoke")).delete()
    elif request.method == "POST":
        secret = token_issue(request.user)
    return render(
        request, "accounts/account.html", {"tokens": request.user.tokens.all(), "secret": secret}
    )


@login_not_required
def first_run(request: HttpRequest, secret: str) -> HttpResponse:
    if not constant_time_compare(secret, first_run_secret() or ""):
        raise Http404
    form = NewAccountForm(request.POST or None)
    if user := submitted(form, lambda: form.save(is_staff=True, is_superuser=True)):
        _sign_in(request, user)
        return redirect("new-course")
    return render(request, "accounts/first_run.html", {"form": form})


@login_not_required
@never_cache
def join(request: Any, secret: str) -> HttpResponse:
    if not (invitation := invitation_find(secret)):
        return render(request, "accounts/join.html", status=404)
    form, error = NewAccountForm(request.POST or None, initial={"email": invitation.email}), ""
    if request.method == "POST" and (request.user.is_authenticated or form.is_valid()):
        try:
            with transaction.atomic():
                user = request.user if request.user.is_authenticated else form.save()
                invitation_accept(invitation, user)
        except UserError as refusal:
            error = str(refusal)
        else:
            _sign_in(request, user)
            return redirect(invitation.course)
    return render(
        request, "accounts/join.html", {"invitation": invitation, "form": form, "error": error}
    )


def _sign_in(request: HttpRequest, user: User) -> None:
    login(request, user, "django.contrib.auth.backends.ModelBackend")
