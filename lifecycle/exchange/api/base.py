"""What these calls share: JSON or YAML both ways, for a researcher's token only."""

import json
from collections.abc import Mapping
from typing import IO, Any

from django.db.models import QuerySet
from rest_framework import exceptions, parsers, renderers, serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from lifecycle.exchange import yamltext
from lifecycle.exchange.api.serializers import ExchangePageQuery
from lifecycle.exchange.strict import Strict, checked
from scopes.api.inputs import query_in
from scopes.api.pages import page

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


class ExchangeView(APIView):
    parser_classes = [JSONParser, YAMLParser]
    renderer_classes = [renderers.JSONRenderer, YAMLRenderer]

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        # Choosing the renderer passes over an empty format, and all but the last.
        if request.query_params.getlist("format") not in ([], ["json"], ["yaml"]):
            raise exceptions.ValidationError({"format": "Give it once, as json or yaml, or leave it out."})


def listed(request: Request, rows: QuerySet[Any], row: type[serializers.Serializer[Any]]) -> Response:
    return page(request, rows, row, query_in(request, ExchangePageQuery))


def body_of(request: Request, kind: type[Strict]) -> yamltext.Parsed:
    try:
        body: Any = request.data
    except exceptions.UnsupportedMediaType:
        advice = "Set the Content-Type header to application/yaml or application/json."
        raise exceptions.UnsupportedMediaType(request.content_type, advice) from None
    return checked(kind, body if isinstance(body, yamltext.Parsed) else yamltext.Parsed({}, {}))
