import json
from dataclasses import dataclass, field

from django.utils.safestring import SafeString

from rollouts.transcript import Image, Message, Reasoning, Text, Transcript
from rollouts.viewer.text import ALL_INVISIBLE, marked

ROLES = {"system": "Instructions to the AI", "user": "User", "assistant": "The AI", "tool": "Result"}


@dataclass
class Block:
    kind: str
    label: str
    html: SafeString
    exact: SafeString
    results: "list[Block]" = field(default_factory=list)


@dataclass
class Turn:
    number: int
    role: str
    speaker: str
    blocks: list[Block]


@dataclass
class TranscriptView:
    turns: list[Turn]
    error: SafeString


def view_of(transcript: Transcript) -> TranscriptView:
    turns: list[Turn] = []
    calls: dict[str, Block] = {}
    for message in transcript.messages:
        if call := calls.get(message.tool_call_id):
            label = f"Failed: {message.error}" if message.error else "Result"
            call.results += [_block("result", label, _text_of(message))]
            continue
        blocks = [_part_block(part) for part in message.content]
        for tool_call in message.tool_calls:
            arguments = tool_call.arguments
            text = arguments if isinstance(arguments, str) else json.dumps(arguments, indent=2, ensure_ascii=False)
            calls[tool_call.id] = _block("call", f"Used the tool “{tool_call.name}”", text)
            blocks.append(calls[tool_call.id])
        role = message.role if message.role in ROLES else "other"
        turns.append(Turn(len(turns) + 1, role, ROLES.get(role, f"Other: {message.role}"), blocks))
    return TranscriptView(turns, marked(transcript.error))


def excerpt(transcript: Transcript, length: int = 160) -> SafeString:
    """The start of the AI's last words, for lists."""
    answers = (_text_of(message) for message in reversed(transcript.messages) if message.role == "assistant")
    words = " ".join(next((answer for answer in answers if answer.strip()), "")[: length * 4].split())
    return marked(words[:length] + "…" if len(words) > length else words or "(no text)")


def _text_of(message: Message) -> str:
    return "\n".join(part.text for part in message.content if isinstance(part, Text))


def _part_block(part: Text | Reasoning | Image) -> Block:
    if isinstance(part, Image):
        return _block("text", "", "[An image]")
    if isinstance(part, Reasoning):
        return _block("reasoning", "The AI's private reasoning", part.text)
    return _block("text", "", part.text)


def _block(kind: str, label: str, text: str) -> Block:
    return Block(kind, marked(label), marked(text), marked(text, ALL_INVISIBLE))
