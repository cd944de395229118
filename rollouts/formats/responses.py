"""OpenAI's Responses items, a flat list, as chat messages."""

from typing import Any

from rollouts.formats import fields, messages, values


def as_chat(items: list[Any]) -> list[dict[str, Any]]:
    """The reasoning, the text and the calls of one turn become one message."""
    said: list[dict[str, Any]] = []
    turn: dict[str, Any] | None = None  # The assistant's, while more can be added to it.
    for item in items:
        kind = values.text(item.get("type")) or "message"
        if kind.endswith("_output"):
            result = {"tool_call_id": item.get("call_id"), "content": item.get("output"), "error": item.get("error")}
            said.append({"role": "tool"} | result)
            turn = None
            continue
        if kind == "message" and item.get("role") != "assistant":
            said.append(item | {"role": "system"} if item.get("role") == "developer" else item)
            turn = None
            continue
        is_call = kind.endswith("_call")
        if turn is None or (turn["tool_calls"] and not is_call):
            said.append(turn := {"role": "assistant", "content": [], "tool_calls": []})
        if is_call:
            call_id = item.get("call_id") or item.get("id")
            arguments = next((item[key] for key in ("arguments", "input", "action", "code") if key in item), None)
            turn["tool_calls"].append({"id": call_id, "name": item.get("name") or kind, "arguments": arguments})
            # A tool that the provider runs has its result on the call.
            if (output := item.get("output") or item.get("outputs") or item.get("results")) or item.get("error"):
                said.append({"role": "tool", "tool_call_id": call_id, "content": output, "error": item.get("error")})
                turn = None
        elif kind == "reasoning":
            turn["content"] += _reasoning(item)
        elif kind == "message":
            content = item.get("content")
            turn["content"] += content if isinstance(content, list) else [content] if content else []
            turn["tool_calls"] += fields.listed(item.get("tool_calls"))
        else:
            turn["content"].append(item)
    return said


def _reasoning(item: dict[str, Any]) -> list[dict[str, Any]]:
    blocks = item.get("content") or item.get("summary") or []
    texts = [values.mapping(block).get("text", block) for block in (blocks if isinstance(blocks, list) else [blocks])]
    text = "\n\n".join(map(values.text, texts)) or (messages.ENCRYPTED if item.get("encrypted_content") else "")
    return [{"type": "reasoning", "text": text}] if text else []
