"""Passages cut to a size that can be ranked and sent, each with what it is in plain words."""

from collections.abc import Iterator
from dataclasses import dataclass

from rollouts.viewer.calls import describe_call, describe_text_action
from rollouts.viewer.guide import Guide
from rollouts.viewer.passages import Passage, Section
from rollouts.viewer.results import failure_in

LONGEST = 700
LONGEST_LABEL = 160
SOURCES = {"assistant": "ai", "user": "user", "system": "instructions", "developer": "instructions"}


@dataclass(slots=True, eq=False)
class Piece:
    passage: Passage
    start: int
    end: int
    source: str  # instructions, user, ai, reasoning, action, result or other
    words: str  # The action that it is or that it answers: "Opened tests/test_sum.py".
    failure: str
    position: int = 0

    @property
    def text(self) -> str:
        return self.passage.text[self.start : self.end]


def pieces_of(root: Section, guide: Guide) -> list[Piece]:
    pieces: list[Piece] = []
    action = ""
    for passage in root.passages():
        if passage.kind == "image" or not passage.text or passage.text.isspace():
            continue
        source, words, failure = _source(passage, root, guide), "", ""
        if passage.kind == "call" and passage.call:
            words = action = describe_call(passage.call).sentence[:LONGEST_LABEL]
        elif source == "ai" and (written := guide.actions_in(passage.text)):
            source = "action"
            words = action = "; ".join(describe_text_action(text).sentence for _, _, text in written)[:LONGEST_LABEL]
        elif source == "result":
            words, failure = action, failure_in(passage.text, passage.kind == "error")
        for start, end in _cuts(passage.text):
            pieces.append(Piece(passage, start, end, source, words, failure, len(pieces)))
    return pieces


def _source(passage: Passage, root: Section, guide: Guide) -> str:
    if passage.kind != "text":
        return {"call": "action", "reasoning": "reasoning"}.get(passage.kind, "result")
    if passage.role == "user" and guide.action_pattern:
        section = root.section(passage.path[-1][0]) or root
        if guide.answers_action(section.messages, int(passage.address.split(".")[-2])):
            return "result"
    return SOURCES.get(passage.role, "other")


def _cuts(text: str) -> Iterator[tuple[int, int]]:
    """At a line's end if there is one, else a sentence's, else a word's."""
    start = 0
    while len(text) - start > LONGEST:
        breaks = (text.rfind(mark, start + LONGEST // 2, start + LONGEST) + 1 for mark in ("\n", ". ", " ", ","))
        end = next(filter(None, breaks), start + LONGEST)
        yield start, end
        start = end
    yield start, len(text)
