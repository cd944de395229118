"""Serializers that guess nothing, and whose refusals say where the fault is."""

import math
import re
from collections.abc import Mapping
from difflib import get_close_matches
from itertools import islice
from typing import Any

from django.core.exceptions import ValidationError
from rest_framework import serializers

from lifecycle.exchange.yamltext import Parsed, Path, Scalar
from rollouts.printable import printable
from scopes.api.errors import MOST_FAULTS, faults_in
from scopes.api.inputs import Closed


class Text(serializers.CharField):
    default_error_messages = {"invalid": "Text belongs here. Put it in quotes.", "blank": "This cannot be empty."}

    def to_internal_value(self, data: Any) -> str:
        if not isinstance(data, str):
            self.fail("invalid")
        return super().to_internal_value(data)


class Number(serializers.IntegerField):
    def __init__(self, *, min_value: int = 1, max_value: int = 2**31 - 1, **options: Any) -> None:
        super().__init__(min_value=min_value, max_value=max_value, **options)

    def to_internal_value(self, data: Any) -> int:
        if isinstance(data, str) and not (isinstance(data, Scalar) and re.fullmatch("[0-9]+", data)):
            self.fail("invalid")
        return super().to_internal_value(data)


class Figure(serializers.FloatField):
    """Any finite number, or none."""

    default_error_messages = {"invalid": "A number such as 0.5 belongs here, or null."}

    def __init__(self, **options: Any) -> None:
        super().__init__(allow_null=True, **options)

    def validate_empty_values(self, data: Any) -> tuple[bool, Any]:
        return super().validate_empty_values(None if data == "" else data)

    def to_internal_value(self, data: Any) -> float:
        if isinstance(data, bool) or not math.isfinite(figure := super().to_internal_value(data)):
            self.fail("invalid")
        return figure


class Choice(serializers.ChoiceField):
    def to_internal_value(self, data: Any) -> str:
        if not isinstance(data, str) or not (data in self.choices or (self.allow_blank and not data)):
            raise serializers.ValidationError(f"Choose one of: {', '.join(self.choices)}.")
        return str(data)


class Items(serializers.ListField):
    default_error_messages = {"not_a_list": "A list belongs here. In YAML, start each item's line with a dash."}


class Strict(Closed):
    # Unlike `Input`, it also reads YAML, where a plain scalar is text until its field says otherwise.

    default_error_messages = {"invalid": "Keys and values belong here, such as “name: value”."}

    def to_internal_value(self, data: Any) -> Any:
        if isinstance(data, Mapping) and (unknown := [key for key in data if key not in self.fields]):
            raise serializers.ValidationError({key: [self._no_such(key)] for key in unknown[:MOST_FAULTS]})
        return super().to_internal_value(data)

    def _no_such(self, key: str) -> str:
        close = get_close_matches(key[:40].lower(), list(self.fields), 1)
        hint = f"Did you mean “{close[0]}”?" if close else f"The keys here are: {', '.join(self.fields)}."
        return f"There is no such key. {hint}"


def checked(kind: type[Strict], parsed: Parsed) -> Parsed:
    serializer = kind(data=parsed.data if parsed.data is not None else "")
    if not serializer.is_valid():
        faults = islice(faults_in(serializer.errors), MOST_FAULTS)
        raise ValidationError([place(parsed, path) + message for path, message in faults])
    return Parsed(serializer.validated_data, parsed.lines)


def place(parsed: Parsed, path: Path) -> str:
    """Starts a message. A key that is missing takes the line of what should hold it."""
    line = next(filter(None, (parsed.lines.get(path[:end]) for end in range(len(path), -1, -1))), None)
    name = "".join(f"[{part}]" if isinstance(part, int) else f".{printable(part[:40])}" for part in path)[1:]
    where = ", ".join(filter(None, [f"Line {line}" if line else "", name]))
    return f"{where}: " if where else ""
