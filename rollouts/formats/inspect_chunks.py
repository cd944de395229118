"""A chunked sample of an `.eval` log: a shell, with its messages, events and attachments in numbered pieces."""

import re
from collections.abc import Callable
from typing import Any

from rollouts.formats import limits, values
from rollouts.formats.record import Unreadable

PIECE = re.compile(r"(messages|events|attachments)/(\d{1,18})\.json")
INCOMPLETE = "A piece of this sample is missing from the log."


def joined(names: list[str], load: Callable[[str], Any]) -> dict[str, Any]:
    """The sample as it would be in one piece. `names` are those of the members under its folder."""
    if "sample.json" not in names:
        raise Unreadable(INCOMPLETE)
    sample = values.mapping(load("sample.json"))
    sequences: dict[str, list[Any]] = {"messages": [], "events": [], "attachments": []}
    for start, kind, name in sorted((int(m[2]), m[1], m[0]) for m in map(PIECE.fullmatch, names) if m):
        if start != len(sequences[kind]):
            raise Unreadable(INCOMPLETE)
        sequences[kind] += load(name)

    pool, said = sequences["messages"], []
    for start, end in sample.get("message_refs") or []:
        if not 0 <= start <= end <= len(pool):
            raise Unreadable(INCOMPLETE)
        said += pool[start:end]
        if len(said) > limits.MESSAGES:
            raise Unreadable(limits.TOO_MANY)
    return sample | {
        "messages": said,
        "events": sequences["events"],
        "events_data": {"messages": pool},
        "attachments": {str(index): text for index, text in enumerate(sequences["attachments"])},
        "metadata": load("metadata.json") if "metadata.json" in names else {},
    }
