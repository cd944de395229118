"""Text from a file, made harmless for a terminal or for a language model's prompt."""

import json
import re
from typing import Any

# What JSON leaves raw but a terminal acts on: DEL, C1 controls, line separators and changes of direction.
ACTIVE = re.compile("[\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]")
# The first character of a chat template's marker, and the line breaks that JSON leaves raw.
ENDS_DATA = re.compile(r"<(?=[|｜]|/?s>|\w+_of_turn>)|\[(?=/?INST\])|[\x85\u2028\u2029]")


def printable(text: str) -> str:
    """Text from a file, with control and invisible characters spelled out."""
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def printable_json(text: str) -> str:
    """The same JSON value, safe to show in a terminal."""
    return ACTIVE.sub(_escaped, text)


def prompt_json(fields: dict[str, Any]) -> str:
    """One line of JSON, in which no text can pass for another line or for another speaker."""
    return ENDS_DATA.sub(_escaped, json.dumps(fields, ensure_ascii=False)).encode(errors="replace").decode()


def _escaped(found: re.Match[str]) -> str:
    return f"\\u{ord(found[0]):04x}"
