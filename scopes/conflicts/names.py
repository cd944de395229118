"""Whether two typed names mean one organisation."""

import re
import unicodedata
from difflib import SequenceMatcher
from functools import lru_cache

LEGAL_FORMS = frozenset(
    {"ab", "ag", "and", "as", "bv", "co", "company", "corp", "corporation", "gmbh", "inc", "incorporated", "kg", "kk"}
    | {"limited", "llc", "llp", "lp", "ltd", "ltda", "nv", "oy", "pbc", "plc", "pte", "pty", "pvt", "sa", "sarl"}
    | {"sas", "se", "spa", "srl"}
)
ALIKE = 0.85


@lru_cache(maxsize=4096)
def words(name: str) -> tuple[str, ...]:
    """Without case, accents, punctuation, a leading "the" or a closing legal form."""
    text = unicodedata.normalize("NFKD", name).casefold().replace("&", " and ")
    text = "".join(c for c in text if not unicodedata.combining(c) and unicodedata.category(c) != "Cf")
    found = re.findall(r"[^\W_]+", re.sub(r"[.'’]|(?<=\b\w)/(?=\w\b)", "", text))
    while len(found) > 1 and found[-1] in LEGAL_FORMS:
        found.pop()
    return tuple(found[1:] if len(found) > 1 and found[0] == "the" else found)


def key(name: str) -> str:
    return "".join(words(name))


def is_same(typed: str, name: str) -> bool:
    """People put several names, or a remark, on one line: "Acme (my employer), Globex"."""
    pieces = [typed, *re.split(r"[,;()]|\s[-–—/]\s", typed)]
    return bool(key(name)) and any(key(piece) == key(name) for piece in pieces)


def is_alike(typed: str, name: str) -> bool:
    """One holds the other, or they differ by a slip. Only a person can tell whether they are the same."""
    ours, theirs = words(typed), words(name)
    if not (ours and theirs):
        return False
    if _holds(ours, theirs) or _holds(theirs, ours):
        return True
    matcher = SequenceMatcher(None, key(typed), key(name))
    return matcher.quick_ratio() >= ALIKE and matcher.ratio() >= ALIKE


def _holds(whole: tuple[str, ...], part: tuple[str, ...]) -> bool:
    return any(whole[start : start + len(part)] == part for start in range(len(whole)))
