"""What the simulated people sent and what they were told, kept in memory where no fault can reach it."""

from collections import Counter
from dataclasses import dataclass, field
from enum import StrEnum
from threading import Lock


class Kind(StrEnum):
    VERDICT = "verdict"
    DECISION = "decision"
    BATCH = "batch"
    UPLOAD = "upload"


@dataclass(eq=False)
class Entry:
    """One form or API call, however often it had to be sent."""

    kind: Kind
    # What the database must then hold: a judgement's author and label by its reason, or rollouts' answers by their ids.
    facts: dict[str, str]
    sendings: int = 0
    in_flight: bool = False
    acknowledged: bool = False


@dataclass
class Ledger:
    entries: list[Entry] = field(default_factory=list)
    mishaps: list[str] = field(default_factory=list)  # What no outage excuses, such as a refused verdict.
    setbacks: Counter[str] = field(default_factory=Counter)  # What made someone try again.
    _counting: Lock = field(default_factory=Lock)

    def enter(self, kind: Kind, facts: dict[str, str]) -> Entry:
        self.entries.append(entry := Entry(kind, facts))
        return entry

    def note_setback(self, what: str) -> None:
        with self._counting:
            self.setbacks[what] += 1

    def in_flight(self, kind: Kind) -> set[Entry]:
        return {entry for entry in self.entries if entry.kind == kind and entry.in_flight}

    def acknowledged(self, *kinds: Kind) -> dict[str, str]:
        entries = [entry for entry in self.entries if entry.kind in kinds and entry.acknowledged]
        return {key: fact for entry in entries for key, fact in entry.facts.items()}

    def sent(self, *kinds: Kind) -> set[str]:
        return {key for entry in self.entries if entry.kind in kinds for key in entry.facts}
