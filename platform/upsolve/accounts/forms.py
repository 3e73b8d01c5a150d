from typing import Any

from django import forms
from django.contrib.auth.password_validation import validate_password

from upsolve.accounts.models import User


class NewAccountForm(forms.Form):
    email = forms.EmailField(max_length=254)
    password = forms.CharField(
        strip=False, validators=[validate_password], help_text="At least 8 characters.",
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
    )  # fmt: skip

    def clean_email(self) -> str:
        if User.objects.filter(email=self.cleaned_data["email"].lower()).exists():
            raise forms.ValidationError("This address has an account. Sign in instead.")
        return self.cleaned_data["email"]

    def save(self, **fields: Any) -> User:
        return User.objects.create_user(**self.cleaned_data, **fields)
