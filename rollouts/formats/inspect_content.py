"""Inspect's messages as plain chat messages: attachments filled in, and a provider's own tools as calls and results."""

from typing import Any

from rollouts.formats import limits, values
from rollouts.formats.record import Unreadable

Raw = dict[str, Any]
REFERENCES = ("attachment://", "tc://")


class Content:
    def __init__(self, sample: Raw) -> None:
        old = values.mapping(sample.get("transcript")).get("content")
        self.attachments = values.mapping(sample.get("attachments") or old)
        self.size = self.count = 0

    def text(self, value: Any) -> Any:
        """A reference is only ever looked up in the sample itself."""
        if isinstance(value, str) and value.startswith(REFERENCES):
            return self.attachments.get(value.partition("://")[2], value)
        return value

    def messages(self, said: list[Any]) -> list[Any]:
        self.count += len(said)
        if self.count > limits.MESSAGES:
            raise Unreadable(limits.TOO_MANY)
        result = []
        for raw in said:
            if not isinstance(raw, dict):
                result.append(raw)  # Refused, with its position, when the messages are parsed.
                continue
            message = self._resolved({key: value for key, value in raw.items() if key != "subagents"})
            message["error"] = message.get("error") or message.get("tool_error")
            result += _split(message)
            if agents := raw.get("subagents"):
                result[-1]["subagents"] = [agent | {"messages": self.messages(agent["messages"])} for agent in agents]
        return result

    def _resolved(self, value: Any) -> Any:
        if isinstance(value, list):
            return [self._resolved(item) for item in value]
        if isinstance(value, dict):
            return {key: self._resolved(item) for key, item in value.items()}
        value = self.text(value)
        # A small file can refer to one large attachment many times over.
        self.size += len(value) + 2 if isinstance(value, str) else 2
        if self.size > limits.ROLLOUT_BYTES:
            raise Unreadable(limits.TOO_LARGE)
        return value


def _split(message: Raw) -> list[Raw]:
    """A search or a program that the provider ran is one block, holding both the call and its result."""
    if not isinstance(message.get("content"), list):
        return [message]
    turns: list[Raw] = []
    blocks: list[Any] = []
    for block in message["content"]:
        kind = values.mapping(block).get("type")
        if kind == "tool_use" and "tool_type" in block:
            name = block.get("name") or block["tool_type"]
            call = {"id": block.get("id"), "function": name, "arguments": block.get("arguments")}
            result = {"tool_call_id": block.get("id"), "content": block.get("result"), "error": block.get("error")}
            turns.append({"role": message.get("role"), "content": blocks, "tool_calls": [call]})
            turns.append({"role": "tool", "function": name} | result)
            blocks = []
        elif kind in ("audio", "video", "document"):
            blocks.append({"type": "text", "text": _media(block, kind)})
        else:
            blocks.append(block)
    return turns if turns and not blocks and not message.get("tool_calls") else [*turns, message | {"content": blocks}]


def _media(block: Raw, kind: str) -> str:
    where = values.text(block.get(kind))
    name = block.get("filename") or (block.get("format") if where.startswith("data:") else where[:200])
    return f"[The log has {'audio' if kind == 'audio' else f'a {kind}'} here ({name}), which cannot be shown.]"
