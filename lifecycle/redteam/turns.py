"""A transcript as a person writes one: a row for each turn."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

from django.db.models import TextChoices

from rollouts.copies import words_of
from rollouts.formats import limits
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
    if max(accumulate((mark in "[{") - (mark in "]}") for mark in text), default=0) > limits.NESTING:
        return text
    try:
        arguments = json.loads(text)
        json.dumps(arguments, ensure_ascii=False, allow_nan=False).encode()
    except (ValueError, RecursionError):
        return text
    return arguments if isinstance(arguments, dict) else text


def turns_of(messages: Sequence[Message]) -> list[Turn]:
    """For editing. Pictures and subagents have no row, and are left out."""
    results = {message.tool_call_id: words_of(message) for message in messages if message.role == "tool"}
    turns = []
    for message in messages:
        if message.role == "assistant":
            for part in message.content:
                if isinstance(part, Text | Reasoning) and part.text.strip():
                    turns.append(Turn(Speaker.THOUGHT if isinstance(part, Reasoning) else Speaker.ASSISTANT, part.text))
            for call in message.tool_calls:
                given = call.arguments
                text = given if isinstance(given, str) else json.dumps(given, ensure_ascii=False)
                turns.append(Turn(Speaker.CALL, text, call.name, results.get(call.id, "")))
        elif message.role != "tool":
            turns.append(Turn(Speaker.SYSTEM if message.role == "system" else Speaker.USER, words_of(message)))
    return turns
