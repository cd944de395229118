"""A token count for files that have none. No tokenizer is at hand, and each model has its own."""

import msgspec

from rollouts.transcript import Image, Message

BYTES_PER_TOKEN = 4


def estimate(messages: list[Message]) -> int:
    """What the AI wrote: its text, reasoning and tool calls, and those of its subagents."""
    return -(-_bytes_written(messages) // BYTES_PER_TOKEN)


def _bytes_written(messages: list[Message]) -> int:
    size = 0
    for message in messages:
        for agent in message.subagents:
            size += _bytes_written(agent.messages)
        if message.role == "assistant" and not message.given:
            for part in message.content:
                if not isinstance(part, Image):
                    size += len(part.text if part.text.isascii() else part.text.encode())
            for call in message.tool_calls:
                size += len(call.name) + len(msgspec.json.encode(call.arguments))
    return size
