"""Whether two reports say the same thing. It compares runs of letters, so it needs no language."""

import re
import unicodedata

RUN = 4
ALIKE = 0.7  # Strict: a wrong merge pays a report that nobody read, and a missed one costs a click.


def shape_of(text: str) -> frozenset[str]:
    """Case, punctuation and numbers are left out, since they change from task to task."""
    plain = " ".join(re.findall(r"[^\W\d_]+", unicodedata.normalize("NFKC", text).casefold())) or text
    return frozenset(plain[start : start + RUN] for start in range(max(1, len(plain) - RUN + 1)))


def likeness(one: frozenset[str], other: frozenset[str]) -> float:
    shared = len(one & other)
    return shared / (len(one) + len(other) - shared)
