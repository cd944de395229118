"""Who is calling, and whether they may write."""

from typing import Any

import knox.auth
from drf_spectacular.extensions import OpenApiAuthenticationExtension
from rest_framework import exceptions, permissions
from rest_framework.request import Request

from accounts.models import User
from scopes.api.throttles import count_bad_token, count_call
from scopes.models import Token

BAD_TOKEN = "This token is unknown, has expired or was revoked."


class TokenAuthentication(knox.auth.TokenAuthentication):
    def authenticate(self, request: Request) -> tuple[User, Token] | None:
        try:
            found: tuple[User, Token] | None = super().authenticate(request)
        except (exceptions.AuthenticationFailed, ValueError) as error:
            count_bad_token(request)
            raise exceptions.AuthenticationFailed(BAD_TOKEN) from error
        if found:
            count_call(found[1])
        return found

    def authenticate_credentials(self, secret: bytes) -> tuple[User, Token]:
        user, hashed = super().authenticate_credentials(secret)
        live = Token.objects.filter(secret=hashed, revoked_at=None, owner__is_researcher=True)
        if token := live.select_related("owner__tier").first():
            return user, token
        raise exceptions.AuthenticationFailed


class TokenScheme(OpenApiAuthenticationExtension):
    target_class = TokenAuthentication
    name = "token"
    priority = 1

    def get_security_definition(self, auto_schema: object) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer"}


class ReadersOnlyRead(permissions.IsAuthenticated):
    message = "This token only reads. To change anything, make one that also writes."

    def has_permission(self, request: Request, view: Any) -> bool:
        only_reads = isinstance(request.auth, Token) and request.auth.kind == Token.Kind.READER
        return super().has_permission(request, view) and (request.method in permissions.SAFE_METHODS or not only_reads)
