"""The tree of messages in a verifiers trace, laid out for reading from top to bottom."""

import bisect
from typing import Any

from rollouts.formats import fields, messages, values
from rollouts.formats.record import Unreadable

AFRESH = "The AI's context starts afresh here."
FORKED = "The AI's context goes back to an earlier point here, and leaves out some of what is above."


def flatten(nodes: list[Any]) -> list[dict[str, Any]]:
    """Every branch once. One that ends while an earlier one goes on is a subagent; any other carries the story on."""
    said = [dict(node["message"]) for node in nodes]
    if any(node.get("sampled") for node in nodes):
        said = [
            each if node.get("sampled") else messages.given([each])[0] for node, each in zip(nodes, said, strict=True)
        ]
    repeats = _repeats(nodes)
    laid_out: list[dict[str, Any]] = []
    main: list[int] = []
    for branch in _branches(nodes):
        new = [index for index in branch if index not in repeats]
        if not new:
            continue
        if main and new[-1] < main[-1]:
            caller = said[main[max(0, bisect.bisect(main, new[0]) - 1)]]
            caller.setdefault("subagents", []).append({"name": "Side branch", "messages": [said[at] for at in new]})
            continue
        if main and not any(index in repeats and nodes[index]["message"]["role"] == "assistant" for index in branch):
            laid_out.append(messages.note(AFRESH if nodes[branch[0]].get("parent") is None else FORKED))
        laid_out += [said[index] for index in new]
        main = new
    return laid_out


def _branches(nodes: list[Any]) -> list[list[int]]:
    """Runs of nodes, in the order in which they began. A node's first child goes on with its run."""
    branches: list[list[int]] = []
    ending_at: dict[int | None, list[int]] = {}
    for index, node in enumerate(nodes):
        parent = values.whole(node.get("parent"), "parent")
        if parent is not None and parent >= index:
            raise Unreadable(f"Node {index} names a parent that does not come before it.")
        if (branch := ending_at.pop(parent, None)) is None:
            branches.append(branch := [])
        branch.append(index)
        ending_at[index] = branch
    return branches


def _repeats(nodes: list[Any]) -> set[int]:
    """A harness that rewrites history, as by dropping reasoning, sends earlier turns again as new nodes."""
    repeats: set[int] = set()
    seen: set[str] = set()
    sampled = any(node.get("sampled") for node in nodes)
    for index, node in enumerate(nodes):
        message = node["message"]
        calls = [values.mapping(call).get("id") for call in fields.listed(message.get("tool_calls"))]
        key = values.text([message["role"], message.get("content") or "", calls, message.get("tool_call_id")])
        replayed = message["role"] == "assistant" or node.get("parent") in repeats
        if sampled and not node.get("sampled") and replayed and key in seen:
            repeats.add(index)
        seen.add(key)
    return repeats
