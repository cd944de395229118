"""A field's value as chat messages, in the form that `messages.parse` takes."""

import re
from typing import Any

from rollouts.formats import chat_text, messages, values
from rollouts.formats.mapping import cells
from rollouts.formats.record import Unreadable
from rollouts.formats.tabular import plain
from rollouts.formats.tabular.documents import SPEAKERS, is_conversation, is_message

STARTS_AS_MESSAGES = re.compile(r"""\s*\[\s*\{\s*\\?["'](role|content|from|speaker)\\?["']\s*:""", re.IGNORECASE)
CONTENTS = ("value", "text", "message")
CLOSING = re.compile(r"(<\|im_end\|>|<\|eo[tm]_id\|>|<end_of_turn>)\s{0,2}\Z")


def listed(value: Any, field: str) -> list[Any] | None:
    """The messages that a value holds, or nothing if it is plain text."""
    if isinstance(value, str):
        if STARTS_AS_MESSAGES.match(value):
            try:
                value = cells.structure(value)
            except Unreadable as error:
                raise Unreadable(f"“{field}” starts like a list of messages, but {error}") from error
        elif value.startswith("[{"):
            try:
                value = cells.structure(value)
            except Unreadable:
                return None
    if isinstance(value, list) and len(value) == 1 and is_conversation(value[0]):
        value = value[0]
    if is_message(value):
        value = [value]
    return [_standard(message) for message in value] if is_conversation(value) else None


def from_template(text: Any) -> list[Any] | None:
    """The messages of a whole conversation that was decoded to one text."""
    split = chat_text.whole(CLOSING.sub("", text)) if isinstance(text, str) else None
    return [messages.write(message) for message in split] if split else None


def turns(value: Any, field: str, role: str) -> list[Any]:
    """Anything but messages is one turn in the given role."""
    if cells.is_empty(value) or value == []:
        return []
    if (found := listed(value, field)) is not None:
        return found
    if isinstance(value, list) and len(value) == 1 and isinstance(value[0], str):
        value = value[0]
    elif isinstance(value, list) and role == "assistant" and all(isinstance(item, str) for item in value):
        raise Unreadable(f"“{field}” holds {len(value)} texts with no roles. Give each rollout a row of its own.")
    is_blocks = isinstance(value, list) and all(isinstance(item, dict) and "type" in item for item in value)
    return [{"role": role, "content": value if is_blocks else values.text(value)}]


def _standard(message: Any) -> Any:
    """ShareGPT's `from` and `value`, and their like."""
    if not isinstance(message, dict):
        return message
    if "role" not in message or "content" not in message:
        message = {plain(key): value for key, value in message.items()}
        for ours, theirs in (("role", sorted(SPEAKERS)), ("content", CONTENTS)):
            if ours not in message and (key := next((key for key in theirs if key in message), "")):
                message[ours] = message.pop(key)
    if isinstance(role := message.get("role"), str) and role.lower() in messages.ROLES:
        message = message | {"role": messages.ROLES[role.lower()]}
    if isinstance(calls := message.get("tool_calls"), str):  # Parquet writers store them as text.
        message = message | {"tool_calls": cells.structure(calls) if calls.startswith("[") else calls}
    return message
