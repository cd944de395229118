"""Finding text in a transcript: search hits, and the source of what a reader selected."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass

from django.utils.safestring import SafeString

from rollouts.viewer.calls import actions_of
from rollouts.viewer.guide import Guide
from rollouts.viewer.passages import Passage, Section
from rollouts.viewer.text import HIDING, ORDINARY, Mark, highlighted

HITS_AT_A_TIME = 50
MOST_HITS = 10_000
CONTEXT = 45
BETWEEN_WORDS = r"""(?:[\s_*`"“”:|]|\\n){0,40}"""
# What rendering adds, drops or changes: spaces, ASCII punctuation, JSON's escapes, list numbers, invisible characters.
NOISE = re.compile(rf"(?:\\[nrt]|(?<![^\n])[ \t]*\d+[.)][ \t]|[\s!-/:-@\[-`{{-~{HIDING}{ORDINARY}])")


@dataclass(frozen=True)
class Place:
    """For a link with the attribute `data-place`, which loads that part of the transcript and highlights it."""

    turn: str
    address: str
    start: int = 0
    end: int = 0

    def __str__(self) -> str:
        return f"{self.address}:{self.start}:{self.end}"


@dataclass(frozen=True)
class Hit:
    place: Place
    snippet: SafeString


def place_of(passage: Passage, start: int = 0, end: int = 0) -> Place:
    return Place(passage.turn, passage.address, start, end)


def search(root: Section, query: str, skip: int = 0, guide: Guide | None = None) -> tuple[list[Hit], int]:
    """Some of the hits, and how many there are, up to `MOST_HITS`. It finds words as the page shows them too."""
    hits: list[Hit] = []
    total = 0
    for total, (place, text, start, end) in enumerate(_matches(root, query, guide or Guide()), 1):
        if skip < total <= skip + HITS_AT_A_TIME:
            left, right = max(0, start - CONTEXT), min(len(text), end + CONTEXT)
            hits.append(Hit(place, highlighted(text, left, right, [Mark(place.address, start, end)])))
        if total == MOST_HITS:
            break
    return hits, total


def locate(text: str, selection: str, near: int = 0) -> tuple[int, int] | None:
    """Where the selected words stand in the exact text; of several places, the closest to `near`.

    A selection comes from rendered text, so it may differ in markup, spacing and case, but in no letter or digit.
    """
    selection = selection.strip()
    if not selection:
        return None
    if spans := [match.span() for match in _first(re.finditer(re.escape(selection), text))]:
        return min(spans, key=lambda span: abs(span[0] - near))
    bare = NOISE.sub("", text)
    for spelling in (selection, json.dumps(selection)[1:-1]):
        needle = NOISE.sub("", spelling)
        matches = list(_first(re.finditer(re.escape(needle), bare, re.IGNORECASE))) if needle else []
        if matches:
            expected = len(NOISE.sub("", text[:near]))
            start, end = min(matches, key=lambda match: abs(match.start() - expected)).span()
            return _in_source(text, start), _in_source(text, end - 1) + 1
    return None


def _matches(root: Section, query: str, guide: Guide) -> Iterator[tuple[Place, str, int, int]]:
    if not (words := query.split()):
        return
    pattern = re.compile(BETWEEN_WORDS.join("".join(map(_spellings, word)) for word in words), re.IGNORECASE)
    for passage in root.passages():
        match = None
        for match in pattern.finditer(passage.text):
            yield place_of(passage, *match.span()), passage.text, *match.span()
        for action in () if match else actions_of(passage, guide):
            if match := pattern.search(action.sentence):
                yield place_of(passage), action.sentence, *match.span()


def _spellings(character: str) -> str:
    """As it is, or as JSON escapes it."""
    escaped = {json.dumps(one)[1:-1] for one in (character.lower(), character.upper())}
    return re.escape(character) if character.isascii() else f"(?:{'|'.join(map(re.escape, [character, *escaped]))})"


def _first(matches: Iterator[re.Match[str]]) -> Iterator[re.Match[str]]:
    return (match for _, match in zip(range(MOST_HITS), matches, strict=False))


def _in_source(text: str, index: int) -> int:
    """From a place in the text without its noise to the same character in the text itself."""
    for noise in NOISE.finditer(text):
        if noise.start() > index:
            break
        index += noise.end() - noise.start()
    return index
