"""Where allauth asks the site what to do."""

from typing import Any

from allauth.account.adapter import DefaultAccountAdapter
from allauth.mfa.adapter import DefaultMFAAdapter
from django.http import HttpRequest

from accounts.models import User
from accounts.secrets import seal, unseal
from accounts.trail import record


class AccountAdapter(DefaultAccountAdapter):
    def is_open_for_signup(self, request: HttpRequest) -> bool:
        return False

    def login(self, request: HttpRequest, user: User) -> None:
        super().login(request, user)
        record(user, "user.signed_in", user)

    def authentication_failed(self, request: HttpRequest, **credentials: Any) -> None:
        """Only for an account that exists, since people type their password into the wrong box."""
        if user := User.objects.filter(email=str(credentials.get("email", "")).lower()).first():
            record(None, "user.sign_in_failed", user)

    def _get_login_attempts_cache_key(self, request: HttpRequest, **credentials: Any) -> str:
        """allauth's own key holds the Host header, so each spelling of the host would get tries of its own."""
        return str(credentials.get("email", "")).lower()


class SecondFactorAdapter(DefaultMFAAdapter):
    def encrypt(self, text: str) -> str:
        return seal(text)

    def decrypt(self, encrypted_text: str) -> str:
        return unseal(encrypted_text)
