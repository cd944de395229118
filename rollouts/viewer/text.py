"""The audited model's text as HTML: escaped, never stripped."""

import re
import unicodedata

from django.utils.html import escape
from django.utils.safestring import SafeString, mark_safe

# Controls, zero-width and bidirectional marks, and tag characters: each can hide or reorder what a reader sees.
_HIDING = "\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\xad\u061c\u180e\u200b\u200e\u200f\u2028-\u202e\u2060-\u206f\ufeff"
_TAGS = "\U000e0000-\U000e007f"
INVISIBLE = re.compile(f"[{_HIDING}{_TAGS}]")
# Ordinary in emoji, Persian and Windows files, so only the exact text marks them.
ALL_INVISIBLE = re.compile(f"[{_HIDING}{_TAGS}\r\xa0\u200c\u200d\ufe00-\ufe0f\U000e0100-\U000e01ef]")


def marked(text: str, pattern: re.Pattern[str] = INVISIBLE) -> SafeString:
    return mark_safe(pattern.sub(_badge, escape(text)))


def _badge(match: re.Match[str]) -> str:
    name = unicodedata.name(match[0], "control character").lower()
    return f'<span class="invisible" title="{name}">U+{ord(match[0]):04X}</span>'
