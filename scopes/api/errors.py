"""Every refusal has one shape."""

from collections.abc import Iterator, Mapping
from typing import Any

from django.core.exceptions import ValidationError
from django.http import Http404
from rest_framework import exceptions, serializers
from rest_framework.response import Response
from rest_framework.views import exception_handler

MOST_FAULTS = 20


class RefusalSerializer(serializers.Serializer[Any]):
    detail = serializers.CharField(help_text="The cause, in words.")
    faults = serializers.DictField(
        child=serializers.CharField(), required=False, help_text="For bad input: by field, such as `results.3.id`."
    )


def handle_exception(error: Exception, context: dict[str, Any]) -> Response | None:
    if isinstance(error, Http404):
        error = exceptions.NotFound()  # Django's own wording would tell forbidden from missing.
    elif isinstance(error, ValidationError):
        error = exceptions.ParseError(" ".join(error.messages))
    response = exception_handler(error, context)
    if response and isinstance(error, exceptions.ValidationError):
        faults = dict(list(_faults(error.detail, ()))[:MOST_FAULTS])
        detail = " ".join(f"{field}: {fault}" if field else fault for field, fault in faults.items())
        response.data = {"detail": detail, "faults": faults}
    return response


def _faults(errors: Any, path: tuple[str, ...]) -> Iterator[tuple[str, str]]:
    if isinstance(errors, str):
        # A key that the caller made up may hold half a surrogate pair, which cannot be sent back.
        yield _sendable(".".join(path)), _sendable(errors)
        return
    for key, inner in errors.items() if isinstance(errors, Mapping) else enumerate(errors):
        is_here = key == "non_field_errors" or (isinstance(key, int) and isinstance(inner, str))
        yield from _faults(inner, path if is_here else (*path, str(key)[:40]))


def _sendable(text: str) -> str:
    return text.encode(errors="backslashreplace").decode()
