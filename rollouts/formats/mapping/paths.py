"""Dotted paths into a row, such as `metrics.reward` or `choices.0.message`."""

from typing import Any

from rollouts.formats.mapping import cells
from rollouts.formats.record import Unreadable
from rollouts.formats.tabular import plain

Keys = tuple[str, ...]
DEPTH = 4
WIDEST = 200  # An object with more members is data, such as a vocabulary, and no set of fields.
MOST = 1000


def fields_of(rows: list[dict[str, Any]]) -> dict[Keys, list[Any]]:
    """Every field of some rows, outermost first, with the values that are not empty."""
    found: dict[Keys, list[Any]] = {}
    level: list[tuple[Keys, dict[str, Any]]] = [((), row) for row in rows]
    for _ in range(DEPTH):
        inner = []
        for above, members in level:
            for key, value in members.items():
                keys = (*above, key)
                if keys not in found and len(found) >= MOST:
                    continue
                held = found.setdefault(keys, [])
                if not cells.is_empty(value):
                    held.append(value)
                    if isinstance(value := _opened(value, "{"), dict) and len(value) <= WIDEST:
                        inner.append((keys, value))
        level = inner
    return found


def find(path: str, fields: dict[Keys, list[Any]]) -> Keys | None:
    """The field that a typed path means: as spelled, or else in another case. It may go on into a list."""
    for same in (str, str.casefold, plain):
        if found := next((keys for keys in fields if same(dotted(keys)) == same(path)), None):
            return found
    above, _, last = path.rpartition(".")
    tail: Keys = (last,)
    while above and len(tail) < 2 * DEPTH:
        if (start := next((keys for keys in fields if dotted(keys) == above), None)) is not None:
            return start + tail if any(get({"": value}, ("", *tail)) is not None for value in fields[start]) else None
        above, _, last = above.rpartition(".")
        tail = (last, *tail)
    return None


def dotted(keys: Keys) -> str:
    return ".".join(keys)


def get(row: dict[str, Any], keys: Keys) -> Any:
    value: Any = row
    for key in keys:
        value = _opened(value, "{[")
        if isinstance(value, dict):
            if key not in value:  # Rows of one file can differ in case.
                key = next((other for other in value if other.strip().lower() == key.strip().lower()), key)
            value = value.get(key)
        elif isinstance(value, list) and key.removeprefix("-").isdecimal() and -len(value) <= int(key) < len(value):
            value = value[int(key)]
        else:
            return None
    return value


def without(row: dict[str, Any], used: set[Keys]) -> dict[str, Any]:
    """What is left of a row once the fields in use are taken out."""
    left = {key: value for key, value in row.items() if (key,) not in used}
    for key in {keys[0] for keys in used if len(keys) > 1}:
        if isinstance(left.get(key), dict):
            left[key] = without(left[key], {keys[1:] for keys in used if keys[0] == key and len(keys) > 1})
            if not left[key]:
                del left[key]
    return left


def _opened(value: Any, brackets: str) -> Any:
    """A cell can hold an object as text."""
    if isinstance(value, str) and value and value[0] in brackets:
        try:
            return cells.structure(value)
        except Unreadable:
            pass
    return value
