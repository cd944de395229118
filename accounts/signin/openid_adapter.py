"""What happens once allauth has the provider's answer. It stores neither the claims nor the tokens."""

import logging
from typing import Any, NoReturn

from allauth.account.utils import perform_login
from allauth.core.exceptions import ImmediateHttpResponse
from allauth.socialaccount.adapter import DefaultSocialAccountAdapter
from django.conf import settings
from django.contrib.auth import logout
from django.core.exceptions import ValidationError
from django.http import HttpRequest

from accounts.actions.openid import admit
from accounts.models import User
from accounts.signin.openid import refuse

log = logging.getLogger(__name__)


class OpenIDAdapter(DefaultSocialAccountAdapter):
    def pre_social_login(self, request: HttpRequest, sociallogin: Any) -> NoReturn:
        try:
            user = _identify(sociallogin)
        except ValidationError as error:
            raise ImmediateHttpResponse(refuse(request, " ".join(error.messages))) from None
        logout(request)
        raise ImmediateHttpResponse(perform_login(request, user, redirect_url=sociallogin.get_redirect_url(request)))

    def on_authentication_error(self, request: HttpRequest, provider: Any, **cause: Any) -> NoReturn:
        log.warning("An OpenID sign-in failed: %s", cause["exception"])
        reason = f"Signing in with {settings.OIDC_NAME} was cancelled, took too long or failed. Try again."
        raise ImmediateHttpResponse(refuse(request, reason))


def _identify(login: Any) -> User:
    # Only the ID token was checked against our client and the issuer, so the other claims must be about its subject.
    subject = login.account.extra_data.get("id_token", {}).get("sub")
    verified = [address.email for address in login.email_addresses if address.verified]
    if subject != login.account.uid or not verified:
        raise ValidationError(f"{settings.OIDC_NAME} did not confirm your email address. Verify it there first.")
    name = login.account.extra_data.get("userinfo", {}).get("name") or ""
    return admit(subject=subject, verified_email=verified[0], name=str(name))
