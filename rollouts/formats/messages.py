"""Chat messages in OpenAI's, Anthropic's and Inspect's shapes. What is not understood is kept as text."""

import itertools
import re
from typing import Any

from rollouts.formats import jsontext, limits, values
from rollouts.formats.record import Unreadable
from rollouts.transcript import Image, Message, Part, Reasoning, Subagent, Text, ToolCall

ROLES = {
    "system": "system",
    **dict.fromkeys(["user", "human"], "user"),
    **dict.fromkeys(["assistant", "ai", "gpt", "model", "bot"], "assistant"),
    **dict.fromkeys(["tool", "function"], "tool"),
}
DATA_URL = re.compile(r"data:([^;,]*)(?:;[^;,]*)*?;base64,")
ENCRYPTED = "[The provider encrypted this reasoning.]"
TOOL_FAILED = "The tool reported an error."
THOUGHT = re.compile(r"\s*<(think|thinking)>")


def parse(raw: Any, role: str = "user") -> list[Message]:
    """A list of messages. Plain text is one message in the given role."""
    if isinstance(raw, str):
        raw = [{"role": role, "content": raw}]
    if not isinstance(raw, list):
        raise Unreadable(f"The messages must be a list, not {values.shown(raw)}.")
    if len(raw) > limits.MESSAGES:
        raise Unreadable(limits.TOO_MANY)
    messages: list[Message] = []
    for position, item in enumerate(raw, 1):
        if not isinstance(item, dict):
            raise Unreadable(f"Message {position} must be an object with a role, not {values.shown(item)}.")
        text, written = item.get("content"), item.get("role")
        if len(item) == 2 and type(text) is str and text and type(written) is str and written in ROLES:
            messages.append(Message(ROLES[written], [Text(text)]))  # Most turns are this plain.
        else:
            messages += _message(item, position)
    for message in messages:
        if message.role == "assistant":
            message.content = [piece for part in message.content for piece in _thoughts_apart(part)]
    if any(message.tool_calls for message in messages):
        _pair(messages)
    return messages


def given(prompt: Any) -> Any:
    """Mark the assistant's turns in a prompt, such as examples or an earlier episode, as not the policy's work."""
    if not isinstance(prompt, list):
        return prompt
    return [turn | {"given": True} if values.mapping(turn).get("role") == "assistant" else turn for turn in prompt]


def note(text: str) -> dict[str, Any]:
    """A remark of the reader's own, such as where the context restarts. The model never saw it."""
    return {"role": "note", "content": text}


def _thoughts_apart(part: Part) -> list[Part]:
    """A leading `<think>` block is reasoning. Its tags stay, so that the pieces add up to the exact text."""
    if not isinstance(part, Text) or not THOUGHT.match(part.text):
        return [part]
    text, end = part.text, 0
    while opening := THOUGHT.match(text, end):
        closing = f"</{opening[1]}>"
        if (found := text.find(closing, opening.end())) < 0:
            break  # Models forget the tag and go on to answer, and an answer must not pass for a private thought.
        end = found + len(closing)
    return [piece for piece in (Reasoning(text[:end]), Text(text[end:])) if piece.text]


def _message(item: dict[str, Any], position: int) -> list[Message]:
    """One message, or several: Anthropic puts tool results inside a user message."""
    if "role" not in item or "content" not in item:
        item = {key.strip().lower(): value for key, value in item.items()}
    role = item.get("role")
    if not isinstance(role, str) or not role.strip():
        raise Unreadable(f"Message {position} has no “role”.")
    role = ROLES.get(role.strip().lower(), role)
    content = item.get("content")
    if len(item) == 2 and isinstance(content, str):
        return [Message(role, [Text(content)] if content else [])]

    item = {key: None if values.is_nan(value) else value for key, value in item.items()}
    content = item.get("content")
    message = Message(role, name=values.text(item.get("name")), error=_error(item.get("error")))
    message.given = item.get("given") is True
    if thought := item.get("reasoning_content") or item.get("reasoning") or item.get("thinking") or _blocks(item):
        message.content.append(Reasoning(values.text(thought)))
    if role == "tool":
        message.tool_call_id = values.text(item.get("tool_call_id"))
        message.name = message.name or values.text(item.get("function"))
        if item.get("is_error") is True or item.get("status") == "error":
            message.error = message.error or TOOL_FAILED
    calls = _decoded(item.get("tool_calls") or item.get("function_call"))
    message.tool_calls = [_call(call) for call in _listed(calls)]
    message.subagents = [
        Subagent(values.text(agent.get("name")), parse(agent.get("messages")))
        for agent in _listed(item.get("subagents"))
    ]
    results = []
    for block in _listed(content):
        kind = values.mapping(block).get("type")
        if kind == "tool_result":
            failure = TOOL_FAILED if block.get("is_error") else ""
            answered = values.text(block.get("tool_use_id"))
            results.append(Message("tool", parts(block.get("content")), tool_call_id=answered, error=failure))
        elif kind == "tool_use" and "input" in block:
            if not any(call.id and call.id == block.get("id") for call in message.tool_calls):
                message.tool_calls.append(_call(block))
        elif block is not None:
            message.content.append(_part(block))
    if "content" not in item and not message.tool_calls and not message.content:
        # The text is under a key of the writer's own, and an empty turn would mislead whoever reads it.
        message.content = parts({key: value for key, value in item.items() if key != "role"} or None)
    elif refusal := item.get("refusal"):
        message.content.append(Text(values.text(refusal)))
    if results and not message.content and not message.tool_calls:
        return results
    return [message, *results] if role == "assistant" else [*results, message]


def _blocks(item: dict[str, Any]) -> str:
    """Reasoning that a gateway keeps in a list beside the content, unless the content holds it too."""
    blocks = _listed(item.get("thinking_blocks") or item.get("reasoning_details"))
    if not blocks or any(isinstance(part, Reasoning) for part in parts(item.get("content"))):
        return ""
    texts = (each.get("thinking") or each.get("text") or each.get("summary") for each in map(values.mapping, blocks))
    return "\n\n".join(values.text(text) or ENCRYPTED for text in texts)


def parts(content: Any) -> list[Part]:
    return [_part(block) for block in _listed(content)]


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None or value == "" else [value]


def _part(block: Any) -> Part:
    if not isinstance(block, dict):
        return Text(values.text(block))
    match block.get("type"):
        case "text" | "input_text" | "output_text" | None if isinstance(block.get("text"), str):
            return Text(block["text"])
        case "reasoning" | "thinking" | "redacted_thinking" as kind:
            summary = "\n\n".join(part.text for part in parts(block.get("summary")) if isinstance(part, Text))
            if block.get("redacted") or kind == "redacted_thinking":
                return Reasoning(summary or ENCRYPTED)
            return Reasoning(
                values.text(block.get("thinking") or block.get("reasoning") or block.get("text") or summary)
            )
        case "summary_text":
            return Text(values.text(block.get("text")))
        case "refusal":
            return Text(values.text(block.get("refusal")))
        case "image" | "image_url" | "input_image":
            return _image(block)
    return Text(values.text(block))


def _image(block: dict[str, Any]) -> Image:
    found = block.get("source") or block.get("image_url") or block.get("image")
    source = found if isinstance(found, dict) else {"url": found}
    url = values.text(source.get("url") or source.get("path"))
    if embedded := DATA_URL.match(url):
        return Image(embedded[1], url[embedded.end() :])
    return Image(values.text(source.get("media_type")), values.text(source.get("data")), url)


def _call(raw: Any) -> ToolCall:
    call = _decoded(raw)
    if not isinstance(call, dict):
        raise Unreadable(f"A tool call must be an object, not {values.shown(raw)}.")
    function = call.get("function")
    inner = function if isinstance(function, dict) else call
    name = function if isinstance(function, str) else inner.get("name")
    arguments = next((inner[key] for key in ("arguments", "input", "args") if key in inner), None)
    return ToolCall(values.text(call.get("id")), values.text(name), _decoded(arguments))


def _decoded(value: Any) -> Any:
    """An object or a list that was written as a JSON string, once or twice over. Anything else stays as written."""
    inner = value
    for _ in range(2):
        if isinstance(inner, str):
            try:
                inner = jsontext.decode(inner)
            except Unreadable:
                return value
    return inner if isinstance(inner, dict | list) else value


def _error(error: Any) -> str:
    return values.text(values.mapping(error).get("message") or error or None)


def _pair(messages: list[Message]) -> None:
    """Give every call an id, and give a result without one to the first call of that turn that is unanswered."""
    made_up = (f"unnamed-call-{number}" for number in itertools.count(1))
    waiting: dict[str, None] = {}
    for message in messages:
        if message.role == "tool":
            message.tool_call_id = message.tool_call_id or next(iter(waiting), "")
            waiting.pop(message.tool_call_id, None)
        elif message.tool_calls or message.role == "assistant":
            for call in message.tool_calls:
                call.id = call.id or next(made_up)
            waiting = dict.fromkeys(call.id for call in message.tool_calls)


def conversation(prompt: Any, completion: Any) -> list[Message]:
    """For writers that keep the prompt and the answer apart, as text or as messages."""
    halves = [(given(prompt) if completion else prompt, "user"), (completion, "assistant")]
    return parse(
        [
            message
            for half, role in halves
            for message in ([{"role": role, "content": half}] if isinstance(half, str) else _listed(half))
        ]
    )


def write(message: Message) -> dict[str, Any]:
    """The OpenAI form that `parse` reads back to an equal message."""
    content: Any = [_write_part(part) for part in message.content] or None
    if len(message.content) == 1 and isinstance(only := message.content[0], Text) and only.text:
        content = only.text
    elif message.role == "assistant" and message.content and isinstance(message.content[0], Reasoning):
        joined = "".join(part.text for part in message.content if not isinstance(part, Image))
        if _thoughts_apart(Text(joined)) == message.content:
            content = joined
    optional = {
        "tool_calls": [_write_call(call) for call in message.tool_calls],
        "tool_call_id": message.tool_call_id,
        "name": message.name,
        "error": message.error,
        "given": message.given,
        "subagents": [
            {"name": agent.name, "messages": list(map(write, agent.messages))} for agent in message.subagents
        ],
    }
    return {"role": message.role, "content": content} | {key: value for key, value in optional.items() if value}


def _write_call(call: ToolCall) -> dict[str, Any]:
    arguments = values.text(call.arguments) if isinstance(call.arguments, dict | list) else call.arguments
    return {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": arguments}}


def _write_part(part: Part) -> dict[str, Any]:
    if isinstance(part, Image):
        source = {"media_type": part.media_type, "data": part.data, "url": part.reference}
        filled = {key: value for key, value in source.items() if value}
        return {"type": "image", "source": {"type": "base64" if part.data else "url"} | filled}
    if isinstance(part, Reasoning):
        return {"type": "thinking", "thinking": part.text}
    return {"type": "text", "text": part.text}
