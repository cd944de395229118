"""The one shape that every format is read into. Stored transcripts are these structs as zstd-compressed JSON."""

from typing import Any, Literal

import msgspec
import zstandard

Split = Literal["training", "evaluation"]


class Text(msgspec.Struct, tag="text", gc=False):
    text: str


class Reasoning(msgspec.Struct, tag="reasoning", gc=False):
    text: str


class Image(msgspec.Struct, tag="image", omit_defaults=True):
    """A picture. Without `data` it was not in the file, and `reference` says where it was; that is never fetched."""

    media_type: str = ""
    data: str = ""  # base64
    reference: str = ""


Part = Text | Reasoning | Image


class ToolCall(msgspec.Struct):
    id: str  # Never empty: readers make one up, so that results can be paired.
    name: str
    arguments: Any  # Decoded JSON, or the string as written where it is not JSON.


class Subagent(msgspec.Struct):
    name: str
    messages: "list[Message]"


class Message(msgspec.Struct, omit_defaults=True):
    role: str  # system, user, assistant or tool; any other is kept as written.
    content: list[Part] = []
    tool_calls: list[ToolCall] = []
    tool_call_id: str = ""  # On a result: the call that it answers.
    name: str = ""
    error: str = ""  # On a result: why the tool failed.
    subagents: list[Subagent] = []
    given: bool = False  # An assistant's turn that came with the prompt: the model under audit did not write it.


class Transcript(msgspec.Struct, omit_defaults=True):
    """Only `messages` and `error` may be shown before a verdict; the rest can give the answer away."""

    messages: list[Message]
    error: str = ""  # Why the episode broke off.
    reference: str = ""  # The expected answer.
    explanation: str = ""  # The grader's reasoning.
    metadata: dict[str, Any] = {}


def pack(transcript: Transcript) -> bytes:
    return zstandard.compress(msgspec.json.encode(transcript), 1)


def unpack(body: bytes) -> Transcript:
    return msgspec.json.decode(zstandard.decompress(body), type=Transcript)
