"""Forms for getting in: signing in, accepting an invitation, and choosing a password."""

from typing import Any

from allauth.account import forms as allauth_forms
from django import forms
from django.contrib.auth.password_validation import validate_password

from accounts.actions import change_password

PASSWORD_HINT = "At least 10 characters. A few unrelated words work well."


def _relabel(form: forms.Form, **labels: str) -> None:
    for name, label in labels.items():
        form.fields[name].label = label
        form.fields[name].widget.attrs.pop("placeholder", None)


class SignInForm(allauth_forms.LoginForm):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        _relabel(self, login="Email address", password="Password")


class ChangePasswordForm(allauth_forms.ChangePasswordForm):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        _relabel(self, oldpassword="Current password", password1="New password", password2="New password again")
        self.fields["password1"].help_text = PASSWORD_HINT

    def save(self) -> None:
        change_password(actor=self.user, password=self.cleaned_data["password1"])


class NewPasswordForm(forms.Form):
    password = forms.CharField(
        label="Choose a password",
        help_text=PASSWORD_HINT,
        strip=False,
        validators=[validate_password],
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
    )
    password_again = forms.CharField(
        label="Type it again", strip=False, widget=forms.PasswordInput({"autocomplete": "new-password"})
    )

    def clean_password_again(self) -> str:
        again: str = self.cleaned_data["password_again"]
        if again != self.cleaned_data.get("password", again):
            raise forms.ValidationError("The two passwords differ. Type both again.")
        return again


class JoinForm(NewPasswordForm):
    name = forms.CharField(label="Your name", max_length=120, widget=forms.TextInput({"autocomplete": "name"}))

    field_order = ["name"]


class FirstAccountForm(JoinForm):
    email = forms.EmailField(label="Email address", help_text="You sign in with it.", max_length=254)
    single_person_mode = forms.BooleanField(
        label="I work alone: switch on single-person mode",
        help_text="It lifts the rules that need a second person, such as not vetting yourself, and every report "
        "says so. You can change it later in Settings.",
        required=False,
    )

    field_order = ["name", "email"]
