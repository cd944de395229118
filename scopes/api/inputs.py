"""Reading a call's query and body. Nothing is guessed, and nothing is passed over."""

import math
from collections.abc import Mapping
from typing import Any

from django.http import QueryDict
from drf_spectacular.extensions import OpenApiSerializerExtension
from rest_framework import serializers
from rest_framework.request import Request

LARGEST_STEP = 2**53
JSON_TYPES: list[tuple[Any, tuple[type, ...], str]] = [
    (serializers.BooleanField, (bool,), "Send true or false."),
    (serializers.IntegerField, (int, float), "Send a whole number, without quotes."),
    (serializers.FloatField, (int, float), "Send a number, without quotes."),
    (serializers.CharField | serializers.UUIDField | serializers.ChoiceField, (str,), "Send text, in quotes."),
]


# Comments, not docstrings: the schema would show a base's docstring as the description of each subclass.
class Closed(serializers.Serializer[Any]):
    # Subclasses refuse unknown keys, and the schema says so.
    pass


class ClosedSchema(OpenApiSerializerExtension):
    target_class = Closed
    match_subclasses = True

    def map_serializer(self, auto_schema: Any, direction: Any) -> dict[str, Any]:
        return auto_schema._map_serializer(self.target, direction, bypass_extensions=True) | {
            "additionalProperties": False
        }


class Input(Closed):
    # A misspelt filter that is passed over would return too much, and a misspelt key would look like a change.

    def to_internal_value(self, data: Any) -> Any:
        if isinstance(data, Mapping) and (faults := {key: fault for key in data if (fault := self._fault(data, key))}):
            raise serializers.ValidationError(faults)
        given = super().to_internal_value(data)
        if endless := [key for key, value in given.items() if isinstance(value, float) and not math.isfinite(value)]:
            raise serializers.ValidationError(dict.fromkeys(endless, "Send a finite number."))
        return given

    def _fault(self, data: Mapping[str, Any], key: str) -> str:
        is_query = isinstance(data, QueryDict)
        if key not in self.fields:
            return f"There is no such {'filter' if is_query else 'key'}. Choose from: {', '.join(self.fields)}."
        field = self.fields[key]
        if not isinstance(data, QueryDict):
            return _wrong_type(field, data[key])
        if len(data.getlist(key)) > 1 and not isinstance(field, serializers.ListField):
            return "Give it once."
        return "Give it a value, or leave it out." if data[key] == "" else ""


def _wrong_type(field: Any, value: Any) -> str:
    if isinstance(field, serializers.ListField) and isinstance(value, list):
        return next(filter(None, (_wrong_type(field.child, each) for each in value)), "")
    wrong = (advice for kind, types, advice in JSON_TYPES if isinstance(field, kind) and type(value) not in types)
    return "" if value is None else next(wrong, "")


class Named(serializers.ChoiceField):
    """One of a model's numbered choices, by its name."""

    def __init__(self, numbered: Any, **options: Any) -> None:
        self.numbered = numbered
        super().__init__([one.name.lower() for one in numbered], **options)

    def to_internal_value(self, data: Any) -> Any:
        return self.numbered[super().to_internal_value(data).upper()]

    def to_representation(self, value: Any) -> Any:
        return value if isinstance(value, str) else self.numbered(value).name.lower()


def step_field(**options: Any) -> serializers.IntegerField:
    return serializers.IntegerField(min_value=-LARGEST_STEP, max_value=LARGEST_STEP, **options)


def query_in(request: Request, shape: type[Input]) -> dict[str, Any]:
    return _validated(shape(data=request.query_params))


def body_in(request: Request, shape: type[Input]) -> dict[str, Any]:
    return _validated(shape(data=request.data))


def _validated(serializer: Input) -> dict[str, Any]:
    serializer.is_valid(raise_exception=True)
    return dict(serializer.validated_data)
