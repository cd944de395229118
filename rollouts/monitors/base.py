"""What a monitor is, and what it gives back."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from enum import Enum
from typing import Literal

import msgspec

from rollouts.monitors.reading import Reading
from rollouts.monitors.stream import Hit
from rollouts.viewer.passages import Passage

LONGEST_QUOTE = 400


class Flag(msgspec.Struct, frozen=True):
    """`quote` is exactly `[start:end]` of the passage at `address`, as the viewer's `Place` counts."""

    turn: str
    address: str
    start: int
    end: int
    quote: str
    reason: str  # One plain sentence, which holds none of the rollout's text.


class Quiet(Enum):
    CLEAR = "clear"
    NOT_APPLICABLE = "not_applicable"  # The rollout has nothing of the kind that this monitor reads.


Outcome = Flag | Quiet


class Observation(msgspec.Struct, frozen=True):
    """The little that a monitor of many rollouts must keep of each one."""

    task: str  # A digest of the prompt.
    label: str = ""
    evidence: Flag | None = None


@dataclass(frozen=True, kw_only=True)
class Described:
    key: str
    name: str
    meaning: str
    applies_to: str  # Completes "It reads only rollouts that …".
    scope_words: tuple[str, ...]  # Lower-case stems that the matching scope clause is likely to hold.


@dataclass(frozen=True, kw_only=True)
class Monitor(Described):
    check: Callable[[Reading], Outcome]


@dataclass(frozen=True, kw_only=True)
class ManyMonitor(Described):
    """`observe` gives None where it does not apply. `judge` takes observations by rollout id, and gives the flags."""

    over: Literal["group", "stretch"]
    observe: Callable[[Reading], Observation | None]
    judge: Callable[[Mapping[int, Observation]], dict[int, Flag]]


def flag(passage: Passage, start: int, end: int, reason: str) -> Flag:
    text = passage.text[start : min(end, start + LONGEST_QUOTE)]
    quote = text.strip()
    start += len(text) - len(text.lstrip())
    return Flag(passage.turn, passage.address, start, start + len(quote), quote, reason)


def flag_line(passage: Passage, start: int, end: int, reason: str) -> Flag:
    """With the rest of its line, so that the quote makes sense alone."""
    left, right = max(0, start - LONGEST_QUOTE // 4), end + LONGEST_QUOTE // 4
    newline = passage.text.find("\n", end, right)
    before = max(left, passage.text.rfind("\n", left, start) + 1)
    return flag(passage, before, right if newline < 0 else newline, reason)


def flag_hit(hit: Hit, reason: str) -> Flag:
    return flag_line(hit.piece.passage, hit.piece.offset + hit.start, hit.piece.offset + hit.end, reason)
