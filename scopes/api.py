"""What every API view shares: who is calling, and how a refusal is worded."""

from typing import Any

import knox.auth
from django.core.exceptions import ValidationError
from django.http import Http404
from django.utils import timezone
from drf_spectacular.extensions import OpenApiAuthenticationExtension
from rest_framework import exceptions
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.models import User
from scopes.models import Token


class TokenAuthentication(knox.auth.TokenAuthentication):
    def authenticate_credentials(self, secret: bytes) -> tuple[User, Token]:
        refusal = exceptions.AuthenticationFailed("This token is unknown, has expired or was revoked.")
        try:
            user, hashed = super().authenticate_credentials(secret)
        except (exceptions.AuthenticationFailed, ValueError) as error:
            raise refusal from error
        token = Token.objects.filter(secret=hashed, owner__is_researcher=True).select_related("owner__tier").first()
        if token is None:
            raise refusal
        Token.objects.filter(pk=token.pk).update(last_used_at=timezone.now())
        return user, token


class TokenScheme(OpenApiAuthenticationExtension):
    target_class = TokenAuthentication
    name = "token"
    priority = 1

    def get_security_definition(self, auto_schema: object) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer"}


def token_of(request: Request) -> Token:
    assert isinstance(request.auth, Token)
    return request.auth


def handle_exception(error: Exception, context: dict[str, Any]) -> Response | None:
    from rest_framework.views import exception_handler  # That module loads the authentication class above.

    if isinstance(error, Http404):
        error = exceptions.NotFound()  # Django's own wording would tell forbidden from missing.
    elif isinstance(error, ValidationError):
        error = exceptions.ValidationError({"detail": " ".join(error.messages)})
    return exception_handler(error, context)
