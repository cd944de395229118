"""A transcript as numbered turns of addressed passages. Quotes, search hits and links all point at these.

An address is the path to a piece of the stored transcript: `4.0` is message 4's first part, `4.c1` its second tool
call, `4.e` its error, and `4.s0.2.0` a part in its first subagent. Stored quotes hold addresses, so they never change.
"""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from rollouts.transcript import Image, Message, Reasoning, ToolCall

# From the top level down to a passage: (the section's prefix, the turn's number in it).
Path = tuple[tuple[str, int], ...]


@dataclass(slots=True)
class Passage:
    address: str
    path: Path
    role: str
    kind: str  # text, reasoning, image, call, result or error
    text: str
    call: ToolCall | None = None  # The call itself, or the one that a result answers.
    image: Image | None = None

    @property
    def turn(self) -> str:
        """As the reader sees it: 12, or 12.3 for a subagent's third turn."""
        return ".".join(str(number) for _, number in self.path)


@dataclass(slots=True)
class Turn:
    number: int
    index: int  # Of its message.
    results: dict[int, list[int]] = field(default_factory=dict)  # Messages, by the position of the call they answer.


class Section:
    """The main conversation, or one subagent's."""

    def __init__(self, messages: Sequence[Message], name: str = "", prefix: str = "", above: Path = ()) -> None:
        self.messages, self.name, self.prefix, self.above = messages, name, prefix, above
        self.turns: list[Turn] = []
        self._turn_of: list[Turn] = []
        calls: dict[str, tuple[Turn, int]] = {}
        for index, message in enumerate(messages):
            if message.tool_call_id and message.tool_call_id in calls and not message.tool_calls:
                turn, position = calls[message.tool_call_id]
                turn.results.setdefault(position, []).append(index)
            else:
                turn = Turn(len(self.turns) + 1, index)
                self.turns.append(turn)
                for position, call in enumerate(message.tool_calls):
                    calls[call.id] = (turn, position)
            self._turn_of.append(turn)

    def contents(self, turn: Turn) -> "Iterator[Passage | Section]":
        """In reading order: each result under its call, and each subagent where it was started."""
        path = (*self.above, (self.prefix, turn.number))
        message = self.messages[turn.index]
        yield from self._parts(turn.index, path)
        for position, call in enumerate(message.tool_calls):
            yield Passage(f"{self.prefix}{turn.index}.c{position}", path, message.role, "call", call_text(call), call)
            for index in turn.results.get(position, ()):
                yield from self._subagents(index, path)
                yield from self._parts(index, path, call)
        yield from self._subagents(turn.index, path)

    def passages(self) -> Iterator[Passage]:
        """All of them, subagents' included."""
        for turn in self.turns:
            for entry in self.contents(turn):
                yield from entry.passages() if isinstance(entry, Section) else [entry]

    def passage(self, address: str) -> Passage | None:
        found = self._find(address)
        return found if isinstance(found, Passage) else None

    def section(self, prefix: str) -> "Section | None":
        found = self._find(prefix) if prefix else self
        return found if isinstance(found, Section) else None

    def _find(self, address: str) -> "Passage | Section | None":
        index = address.removeprefix(self.prefix).partition(".")[0]
        if not (index.isdecimal() and len(index) < 10 and int(index) < len(self.messages)):
            return None
        for entry in self.contents(self._turn_of[int(index)]):
            if isinstance(entry, Passage):
                if entry.address == address:
                    return entry
            elif address.startswith(entry.prefix):
                return entry if address == entry.prefix else entry._find(address)
        return None

    def _parts(self, index: int, path: Path, answers: ToolCall | None = None) -> Iterator[Passage]:
        message, at = self.messages[index], f"{self.prefix}{index}"
        plain = "result" if answers or message.role == "tool" else "text"
        if message.error:
            yield Passage(f"{at}.e", path, message.role, "error", message.error, answers)
        for position, part in enumerate(message.content):
            if isinstance(part, Image):
                yield Passage(f"{at}.{position}", path, message.role, "image", part.reference, answers, part)
            else:
                kind = "reasoning" if isinstance(part, Reasoning) else plain
                yield Passage(f"{at}.{position}", path, message.role, kind, part.text, answers)
        if answers and not message.content and not message.error:
            yield Passage(f"{at}.0", path, message.role, "result", "", answers)

    def _subagents(self, index: int, path: Path) -> "Iterator[Section]":
        for position, agent in enumerate(self.messages[index].subagents):
            yield Section(agent.messages, agent.name, f"{self.prefix}{index}.s{position}.", path)


def call_text(call: ToolCall) -> str:
    """The tool's name and each argument. Strings are not escaped, so code in a call can be searched and quoted."""
    if isinstance(call.arguments, dict):
        return "\n".join([call.name, *(f"{key}: {_written(value)}" for key, value in call.arguments.items())])
    return f"{call.name}\n{_written(call.arguments)}"


def _written(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
