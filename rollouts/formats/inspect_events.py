"""A sample's events as a list of model calls, each with the agent or tool that made it."""

import re
from dataclasses import dataclass, field
from typing import Any

from rollouts.formats import values
from rollouts.formats.inspect_content import Raw

GRADER_ROLE = re.compile("grade|judge|scor", re.IGNORECASE)


@dataclass(eq=False)
class Span:
    """An agent, a tool, a subtask or a scorer. Spans of other kinds only organise, and count as their parent."""

    name: str = ""
    parent: "Span | None" = None
    grading: bool = False
    in_tool: bool = False
    call_id: str = ""  # Of a tool.
    begun: dict[str, "Span"] = field(default_factory=dict)  # Tools, by name, whose event is still to come.
    results: dict[str, Raw] = field(default_factory=dict)  # Of the tools that it called.


@dataclass(eq=False)
class Call:
    span: Span
    event: Raw
    grading: bool
    before_score: bool = False  # A score comes next, and no scorer's span says which calls were made for it.

    @property
    def output(self) -> Raw:
        choices = values.mapping(self.event.get("output")).get("choices")
        return {} if not choices or self.event.get("error") else values.mapping(choices[0].get("message"))

    @property
    def tokens(self) -> int | None:
        usage = values.mapping(values.mapping(self.event.get("output")).get("usage"))
        return values.whole(usage.get("output_tokens"), "output_tokens")


def calls(sample: Raw) -> list[Call]:
    found: list[Call] = []
    _walk(sample.get("events") or values.mapping(sample.get("transcript")).get("events") or [], Span(), {}, found)
    return found


def _walk(events: list[Raw], outer: Span, spans: dict[Any, Span], found: list[Call]) -> None:
    default = outer
    for event in events:
        span, kind = spans.get(event.get("span_id"), default), event.get("event")
        if kind == "span_begin":
            spans[event["id"]] = _begin(event, spans.get(event.get("parent_id"), default))
        elif kind == "step" and event.get("type") == "scorer":  # From before there were spans.
            default = Span(grading=True) if event.get("action") == "begin" else outer
        elif kind == "model":
            found.append(Call(span, event, span.grading or bool(GRADER_ROLE.search(event.get("role") or ""))))
        elif kind == "score" and not span.grading and found and found[-1].span is span:
            found[-1].before_score = True
        elif kind in ("tool", "subtask"):
            span = (
                _tool(event, span)
                if kind == "tool"
                else Span(values.text(event.get("name")), span, span.grading, span.in_tool)
            )
            _walk(event.get("events") or [], span, spans, found)


def _tool(event: Raw, span: Span) -> Span:
    """The event comes just after its span begins, but names that span or its parent. Older logs have no spans."""
    name = values.text(event.get("function"))
    if span.parent and span.parent.begun.get(name) is span:
        span = span.parent
    tool = span.begun.pop(name, None) or Span(values.text(event.get("agent") or name), span, span.grading, True)
    tool.call_id = values.text(event.get("id"))
    result = {"role": "tool", "tool_call_id": tool.call_id, "function": name}
    span.results[tool.call_id] = result | {"content": event.get("result"), "error": event.get("error")}
    return tool


def _begin(event: Raw, parent: Span) -> Span:
    kind = event.get("type")
    if parent.grading or kind in ("scorer", "scorers"):
        return Span(grading=True)
    if kind in ("agent", "tool", "subtask"):
        span = Span(values.text(event.get("name")), parent, in_tool=kind == "tool" or parent.in_tool)
        if kind == "tool":
            parent.begun[span.name] = span
        return span
    return parent
