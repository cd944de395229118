"""What a call's token opens."""

from typing import Any

from django.db.models import QuerySet
from django.http import Http404
from django.shortcuts import get_object_or_404
from rest_framework.request import Request
from rest_framework.views import APIView

from accounts.access import require
from accounts.models import User
from scopes.access import environments_for_token
from scopes.models import Environment, Token

UNCACHED = {"Cache-Control": "no-store"}


def token_of(request: Request) -> Token:
    assert isinstance(request.auth, Token)
    return request.auth


def owner_of(request: Request) -> User:
    return token_of(request).owner


def researchers_environments(request: Request) -> QuerySet[Environment]:
    """Where every researcher's call starts. A trainer gets a 404: a model must never be optimised against the scope."""
    token = token_of(request)
    require(token.kind != Token.Kind.TRAINER)
    return environments_for_token(token)


def environment_of(request: Request, slug: str) -> Environment:
    return get_object_or_404(researchers_environments(request), slug=slug)


def covered_environment(request: Request, slug: str) -> Environment:
    """For the calls that a trainer may make too."""
    return get_object_or_404(environments_for_token(token_of(request)), slug=slug)


class NoSuchCall(APIView):
    """So that a malformed id gets the API's 404, and not a web page."""

    schema = None

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        raise Http404


class FileView(APIView):
    """Its address decides the type of the answer, whatever the Accept header says."""

    def perform_content_negotiation(self, request: Request, force: bool = False) -> Any:
        return super().perform_content_negotiation(request, force=True)
