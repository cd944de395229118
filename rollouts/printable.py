import re

# What JSON leaves raw but a terminal acts on: DEL, C1 controls, line separators and changes of direction.
ACTIVE = re.compile("[\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    """Text from a file, with control and invisible characters spelled out."""
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def printable_json(text: str) -> str:
    """The same JSON value, safe to show in a terminal."""
    return ACTIVE.sub(lambda found: f"\\u{ord(found[0]):04x}", text)
