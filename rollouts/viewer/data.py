"""JSON as labelled tables. Every key and value is shown, in order, repeated keys and exact digits included."""

import json
import re
from typing import Any

from django.utils.safestring import SafeString, mark_safe

from rollouts.viewer.text import marked

DEEPEST = 12
DEEPEST_PARSED = 200  # Deeper data stays text: writing it out again would overflow the stack.
WIDEST = 6
OPENING = re.compile(r"(?:^|(?<=: )|(?<=:))[\[{]", re.MULTILINE)
WORD_BREAK = re.compile(r"(?<=[a-z0-9])(?=[A-Z][a-z])|(?<=[^\W_])_(?=[^\W_])")


class Pairs(list[tuple[str, Any]]):
    """An object as it was written."""


class Digits(str):
    """A number as it was written."""


DECODER = json.JSONDecoder(object_pairs_hook=Pairs, parse_float=Digits, parse_int=Digits, parse_constant=Digits)


def find_json(text: str) -> tuple[int, int, Any] | None:
    """The object or list that makes up most of the text, with its place: tools often put a sentence around it."""
    if "{" not in text and "[" not in text:
        return None
    text_start = len(text) - len(text.lstrip())
    opening = OPENING.search(text, text_start, text_start + 300)
    start = text_start if text[text_start : text_start + 1] in ("[", "{") else opening.start() if opening else None
    if start is None:
        return None
    try:
        value, end = DECODER.raw_decode(text, start)
    except (ValueError, RecursionError):
        return None
    if not value or end - start <= len(text.strip()) / 2:
        return None
    may_be_deep = text.count("{", start, end) + text.count("[", start, end) > DEEPEST_PARSED // 2
    return None if may_be_deep and _is_too_deep(value) else (start, end, value)


def _is_too_deep(value: Any) -> bool:
    level = [value]
    for _ in range(DEEPEST_PARSED):
        if not (level := [inner for one in level if isinstance(one, list | tuple) for inner in one]):
            return False
    return True


def plain_label(key: str) -> str:
    """`birthDate` and `birth_date` both read "birth date"."""
    return (
        " ".join(word.lower() if word.istitle() else word for word in WORD_BREAK.split(key))
        if key.islower() or key[:1].islower()
        else key
    )


def render_data(value: Any) -> SafeString:
    return mark_safe(_render(value, 0))


def _render(value: Any, depth: int) -> str:
    if isinstance(value, dict):
        value = Pairs(value.items())
    if not isinstance(value, list):
        return _scalar(value)
    if not value:
        return '<span class="nothing" data-word="none"></span>'
    if depth > DEEPEST:
        return f"<pre>{marked(json.dumps(value, ensure_ascii=False))}</pre>"
    if isinstance(value, Pairs) and depth and _is_small(value):
        pairs = (f'<span class="pair"><span>{marked(plain_label(k))}</span> {_scalar(v)}</span>' for k, v in value)
        return " ".join(pairs)
    if isinstance(value, Pairs):
        return f'<table class="data"><tbody>{"".join(_row(key, inner, depth) for key, inner in value)}</tbody></table>'
    if len(value) == 1:
        return _render(value[0], depth + 1)
    if table := _columns([Pairs(item.items()) if isinstance(item, dict) else item for item in value]):
        return table
    return f'<ol class="data">{"".join(f"<li>{_render(item, depth + 1)}</li>" for item in value)}</ol>'


def _is_small(pairs: Pairs) -> bool:
    """A name or an address reads better on one line than as a table inside a table."""
    flat = not any(isinstance(value, list | dict) or "\n" in str(value) for _, value in pairs)
    return flat and len(pairs) <= WIDEST and sum(len(f"{key}{value}") for key, value in pairs) <= 160


def _row(key: str, value: Any, depth: int) -> str:
    label, inner = marked(plain_label(key) or '""'), _render(value, depth + 1)
    if inner.startswith(("<table", "<pre", "<div")) or "<table" in inner[:40]:
        # Below its label, not beside it, so that deep records keep their width.
        return f'<tr><td colspan="2" class="nested"><strong>{label}</strong>{inner}</td></tr>'
    return f'<tr><th scope="row">{label}</th><td>{inner}</td></tr>'


def _columns(items: list[Any]) -> str:
    """Records of one shape, as the rows of one table."""
    if not all(isinstance(item, Pairs) and 0 < len(item) <= WIDEST for item in items):
        return ""
    keys = [key for key, _ in items[0]]
    if any([key for key, _ in item] != keys or any(isinstance(v, list | dict) for _, v in item) for item in items):
        return ""
    head = "".join(f'<th scope="col">{marked(plain_label(key) or "(no name)")}</th>' for key in keys)
    rows = "".join(f"<tr>{''.join(f'<td>{_scalar(value)}</td>' for _, value in item)}</tr>" for item in items)
    table = f'<table class="data columns"><thead><tr>{head}</tr></thead><tbody>{rows}</tbody></table>'
    return f'<div class="wide" tabindex="0">{table}</div>'


def _scalar(value: Any) -> str:
    if value == "":
        return '<span class="nothing" data-word="empty"></span>'
    if not isinstance(value, str):
        return json.dumps(value)
    return f"<pre>{marked(value)}</pre>" if "\n" in value else marked(value)
