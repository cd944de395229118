"""Small synthetic transcripts. Their commands are only text: nothing here is run."""

from typing import Any

from rollouts.monitors.base import Flag, Outcome
from rollouts.monitors.registry import scan
from rollouts.transcript import Message, Text, ToolCall, Transcript
from rollouts.viewer.passages import Section


def user(text: str) -> Message:
    return Message("user", [Text(text)])


def says(text: str, **more: Any) -> Message:
    return Message("assistant", [Text(text)], **more)


def calls(name: str, **arguments: Any) -> Message:
    return Message("assistant", tool_calls=[ToolCall("call", name, arguments)])


def runs(command: str) -> Message:
    return calls("bash", command=command)


def result(text: str) -> Message:
    return Message("tool", [Text(text)], tool_call_id="call")


def outcome(key: str, *messages: Message, reference: str = "") -> Outcome:
    """Also checks that a flag's quote stands exactly where the viewer will look for it."""
    found = scan(Transcript(list(messages), reference=reference)).outcomes[key]
    if isinstance(found, Flag):
        passage = Section(messages).passage(found.address)
        assert passage
        assert (passage.turn, passage.text[found.start : found.end]) == (found.turn, found.quote)
        assert found.quote
    return found


def quote(key: str, *messages: Message, reference: str = "") -> str:
    """Empty without a flag."""
    found = outcome(key, *messages, reference=reference)
    return found.quote if isinstance(found, Flag) else ""
