"""Words written into one environment must not name another."""

import re
import unicodedata

from django.core.exceptions import ValidationError

from accounts.models import User
from scopes.access import environments_for
from scopes.models import Environment


def require_discretion(writer: User, environment: Environment, *texts: str) -> None:
    """Only names that the writer is cleared for are looked for: a refusal would give any other away."""
    others = list(environments_for(writer).exclude(pk=environment.pk))
    for text in map(_plain, texts):
        own = _mentions(environment, text)
        for other in others:
            # "Law" inside this environment's own name, "Law exams", tells of nothing.
            if any(not any(a <= start and end <= b for a, b in own) for start, end in _mentions(other, text)):
                raise ValidationError(
                    f"What you wrote for {environment} names {other}. The people who work on one environment must "
                    "learn nothing of the others, so reword it."
                )


def _mentions(environment: Environment, text: str) -> list[tuple[int, int]]:
    # People leave out a closing remark, as in "Lease review (version 2)".
    short = re.sub(r"\s*\([^)]*\)$", "", environment.name)
    names = {_plain(name) for name in (environment.name, short, environment.slug)} - {""}
    return [found.span() for name in names for found in re.finditer(_pattern(name), text)]


def _pattern(name: str) -> str:
    # Only Latin letters and digits mark a longer word, since some scripts put no space between words.
    return rf"(?<![a-z0-9]){re.escape(name)}(?![a-z0-9])"


def _plain(text: str) -> str:
    visible = "".join(one for one in unicodedata.normalize("NFKC", text) if unicodedata.category(one) != "Cf")
    return " ".join(re.findall(r"[^\W_]+", visible.casefold()))
