"""A transcript as a person writes one: a row for each turn."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from django.db.models import TextChoices

from rollouts.transcript import Message, Reasoning, Text, ToolCall, Transcript


class Speaker(TextChoices):
    SYSTEM = "system", "The AI's instructions"
    USER = "user", "The user says"
    THOUGHT = "thought", "The AI thinks"
    CALL = "call", "The AI uses a tool"
    ASSISTANT = "assistant", "The AI says"


@dataclass(frozen=True)
class Turn:
    speaker: str
    text: str  # For a tool, what it was given.
    tool: str = ""
    result: str = ""


def transcript_of(turns: Iterable[Turn]) -> Transcript:
    """What the AI thinks, says and calls in a row is one message, as it is in a trainer's file."""
    messages: list[Message] = []
    for number, turn in enumerate(turns, start=1):
        if turn.speaker in (Speaker.SYSTEM, Speaker.USER):
            messages.append(Message(str(turn.speaker), [Text(turn.text)]))
            continue
        if not messages or messages[-1].role != "assistant":
            messages.append(Message("assistant"))
        if turn.speaker == Speaker.CALL:
            call = ToolCall(f"call_{number}", turn.tool, _arguments(turn.text))
            messages[-1].tool_calls.append(call)
            messages.append(Message("tool", [Text(turn.result)], tool_call_id=call.id))
        else:
            messages[-1].content.append(Reasoning(turn.text) if turn.speaker == Speaker.THOUGHT else Text(turn.text))
    return Transcript(messages)


def exchange(task: str, answer: str) -> Transcript:
    return transcript_of([Turn(Speaker.USER, task), Turn(Speaker.ASSISTANT, answer)])


def _arguments(text: str) -> Any:
    try:
        arguments = json.loads(text)
        json.dumps(arguments, ensure_ascii=False, allow_nan=False).encode()
    except (ValueError, RecursionError):
        return text
    return arguments if isinstance(arguments, dict) else text
