"""Every refusal has one shape."""

from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Any

from django.core.exceptions import ValidationError
from django.http import Http404
from rest_framework import exceptions, serializers
from rest_framework.response import Response
from rest_framework.views import exception_handler

MOST_FAULTS = 20
FieldPath = tuple[str | int, ...]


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
        faults = {_field(path): _sendable(fault) for path, fault in islice(faults_in(error.detail), MOST_FAULTS)}
        detail = " ".join(f"{field}: {fault}" if field else fault for field, fault in faults.items())
        response.data = {"detail": detail, "faults": faults}
    return response


def faults_in(errors: Any, path: FieldPath = ()) -> Iterator[tuple[FieldPath, str]]:
    """Each message in a serializer's nested errors, with the keys and positions that lead to it."""
    if isinstance(errors, str):
        yield path, str(errors)
        return
    if isinstance(errors, Mapping):
        for key, inner in errors.items():
            yield from faults_in(inner, path if key == "non_field_errors" else (*path, key))
        return
    for position, inner in enumerate(errors):
        yield from faults_in(inner, path if isinstance(inner, str) else (*path, position))


def _field(path: FieldPath) -> str:
    return _sendable(".".join(str(part)[:40] for part in path))


def _sendable(text: str) -> str:
    """A key that the caller made up may hold half a surrogate pair, which cannot be sent back."""
    return text.encode(errors="backslashreplace").decode()
