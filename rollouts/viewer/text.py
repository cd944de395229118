"""The audited model's text as HTML: escaped, never stripped."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from itertools import pairwise

from django.utils.safestring import SafeString

# Controls, zero-width and bidirectional marks, fillers and tag characters can hide or reorder what a reader sees.
# Half a surrogate pair, which decoding JSON can produce, cannot be sent to a browser at all.
HIDING = (
    "\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\xad\u034f\u061c\u115f\u1160\u180e\u200b\u200e\u200f\u2028-\u202e\u2060-\u206f"
    "\u3164\ud800-\udfff\ufeff\uffa0\ufff9-\ufffb\U000e0000-\U000e007f\U000e0100-\U000e01ef"
)
# Ordinary in emoji, Persian and Windows files, so only the exact text marks a single one.
ORDINARY = "\r\xa0\u200c\u200d\ufe00-\ufe0f"
INVISIBLE = re.compile(f"[{HIDING}]|\r(?!\n)|[\u200c\u200d\ufe00-\ufe0f](?=[\u200c\u200d\ufe00-\ufe0f]{{2}})")
ALL_INVISIBLE = re.compile(f"[{HIDING}{ORDINARY}]")


@dataclass(frozen=True)
class Mark:
    """A stretch of one passage to highlight, in code points."""

    address: str
    start: int
    end: int
    label: str = ""
    continues: bool = False  # In a later piece of markup, which carries the label.


def marked(text: str, exact: bool = False) -> SafeString:
    return show_invisible(escape(text), exact)


def show_invisible(html: str, exact: bool = False) -> SafeString:
    return SafeString(html if is_ordinary(html) else (ALL_INVISIBLE if exact else INVISIBLE).sub(_badge, html))


def is_ordinary(text: str) -> bool:
    """Only printable ASCII and line ends, as most texts are. Asking is twenty times quicker than a pattern."""
    return text.isascii() and text.replace("\n", "").isprintable()


def highlighted(text: str, start: int, end: int, marks: Sequence[Mark], exact: bool = False) -> SafeString:
    """`text[start:end]`, with the marks that fall in it. They may overlap."""
    edges = sorted({start, end, *(edge for mark in marks for edge in (mark.start, mark.end) if start < edge < end)})
    pieces = []
    for left, right in pairwise(edges):
        piece: str = marked(text[left:right], exact)
        if over := [mark for mark in marks if mark.start <= left and right <= mark.end]:
            labels = escape(
                "; ".join(mark.label for mark in over if mark.label and mark.end == right and not mark.continues)
            )
            current = ' class="current"' if any(not mark.label for mark in over) else ""
            piece = f'<mark{current} data-label="{labels}">{piece}</mark>'
        pieces.append(piece)
    return SafeString("".join(pieces))


def _badge(match: re.Match[str]) -> str:
    """The code is drawn by the style sheet, so that it never ends up in a selection."""
    name = unicodedata.name(match[0], "control character").lower()
    return f'<span class="invisible" data-code="U+{ord(match[0]):04X}" title="Invisible: {name}"></span>'
