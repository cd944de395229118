"""What these calls share: JSON or YAML both ways, for a researcher's token only."""

import json
from collections.abc import Mapping
from typing import IO, Any

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import OpenApiResponse
from rest_framework import exceptions, parsers, renderers, serializers
from rest_framework.request import Request
from rest_framework.views import APIView

from accounts.access import require
from lifecycle.exchange import yamltext
from lifecycle.exchange.strict import Strict, checked
from scopes.access import environments_for_token
from scopes.api import token_of
from scopes.models import Environment, Token

VIA = "the API"


class JSONParser(parsers.BaseParser):
    media_type = "application/json"

    def parse(
        self, stream: IO[Any], media_type: str | None = None, parser_context: Mapping[str, Any] | None = None
    ) -> Any:
        try:
            return self.read(yamltext.decode(stream.read(yamltext.LARGEST + 1)))
        except json.JSONDecodeError as error:
            cause = f"Line {error.lineno}: this is not valid JSON ({error.msg}). Send YAML as application/yaml."
            raise exceptions.ParseError(cause) from None
        except (yamltext.UnreadableError, ValueError, RecursionError) as error:
            raise exceptions.ParseError(str(error)) from None

    def read(self, text: str) -> yamltext.Parsed:
        return yamltext.Parsed(json.loads(text, object_pairs_hook=_once_each), {})


def _once_each(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    entries: dict[str, Any] = {}
    for key, value in pairs:
        if key in entries:
            raise ValueError(f"{key[:40]!a} is given twice.")
        entries[key] = value
    return entries


class YAMLParser(JSONParser):
    media_type = "application/yaml"

    def read(self, text: str) -> yamltext.Parsed:
        return yamltext.read(text)


class YAMLRenderer(renderers.BaseRenderer):
    media_type = "application/yaml"
    format = "yaml"

    def render(
        self, data: Any, accepted_media_type: str | None = None, renderer_context: Mapping[str, Any] | None = None
    ) -> bytes:
        return yamltext.write(data).encode()


class RefusalSerializer(serializers.Serializer[Any]):
    detail = serializers.CharField()


def answers(shape: Any, status: int = 200) -> dict[int, Any]:
    refusals = {
        400: "The input is at fault, or the change is not allowed. Nothing was saved.",
        401: "The token is missing, unknown, expired or revoked.",
        404: "It does not exist, or this token may not see it.",
        406: "Accept JSON or YAML.",
        415: "Send JSON or YAML.",
    }
    return {status: shape} | {code: OpenApiResponse(RefusalSerializer, text) for code, text in refusals.items()}


class ExchangeView(APIView):
    parser_classes = [JSONParser, YAMLParser]
    renderer_classes = [renderers.JSONRenderer, YAMLRenderer]


def researchers_environments(request: Request) -> QuerySet[Environment]:
    token = token_of(request)
    require(token.kind == Token.Kind.RESEARCHER)
    return environments_for_token(token)


def environment_of(request: Request, slug: str) -> Environment:
    return get_object_or_404(researchers_environments(request), slug=slug)


def body_of(request: Request, kind: type[Strict]) -> yamltext.Parsed:
    try:
        body: Any = request.data
    except exceptions.UnsupportedMediaType:
        advice = "Set the Content-Type header to application/yaml or application/json."
        raise exceptions.UnsupportedMediaType(request.content_type, advice) from None
    return checked(kind, body if isinstance(body, yamltext.Parsed) else yamltext.Parsed({}, {}))
