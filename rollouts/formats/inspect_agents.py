"""Conversations that only a sample's events hold: those of subagents, and turns that compaction or a solver dropped.

Each is hung on the message at which it took place. A grader's calls never are, since auditors judge first.
"""

import bisect
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field

from rollouts.formats import limits, values
from rollouts.formats.inspect_content import Content, Raw
from rollouts.formats.inspect_events import Call, Span
from rollouts.formats.record import Unreadable

LEFT_OUT = "Turns that are not in the final conversation"
# Every call lists the whole conversation so far. This many entries in all is about 45,000 calls in one conversation.
MOST_INPUTS = 2 * 10**9


@dataclass
class Thread:
    host: list[Raw]  # The conversation that it branches from, and the message there.
    at: int
    seen: set[Hashable] = field(default_factory=set)
    messages: list[Raw] = field(default_factory=list)
    last_input: list[Raw] = field(default_factory=list)


class Conversation:
    def __init__(self, sample: Raw, said: list[Raw], calls: list[Call], content: Content) -> None:
        self.content = content
        self.pool = values.mapping(sample.get("events_data")).get("messages") or []
        self.main = [dict(message) for message in said]
        self.calls = calls
        self.inputs = 0
        self.places: dict[Hashable, list[int]] = {}
        for index, message in enumerate(self.main):
            for key in self._keys(message):
                self.places.setdefault(key, []).append(index)
        self.shown = self._shown()
        self._mark_unmarked_graders()

    def with_subagents(self) -> list[Raw]:
        threads: dict[Span, Thread] = {}
        latest: dict[Span, tuple[list[Raw], int]] = {}
        first_reply = next((i for i, each in enumerate(self.main) if each.get("role") == "assistant"), len(self.main))
        start = (self.main, max(0, first_reply - 1))
        for call in self.calls:
            if call in self.shown:
                latest[call.span] = start = (self.main, self.shown[call])
            elif not call.grading and (call.output.get("content") or call.output.get("tool_calls")):
                if call.span not in threads:
                    threads[call.span] = Thread(*next((latest[s] for s in _lineage(call.span) if s in latest), start))
                thread = threads[call.span]
                self._extend(thread, call, [threads[s].seen for s in _lineage(call.span) if s in threads])
                latest[call.span] = (thread.messages, len(thread.messages) - 1)

        for span, thread in threads.items():
            # No later call carries the results of the last turn's tools.
            asked = [values.text(each.get("id")) for each in thread.messages[-1].get("tool_calls") or []]
            thread.messages += [dict(span.results[each]) for each in asked if each in span.results]
        speakers = {call.span for call in self.shown}
        for span, thread in threads.items():
            agent = {"name": LEFT_OUT if span in speakers else span.name or LEFT_OUT, "messages": thread.messages}
            if not thread.host:
                thread.host.append({"role": "user", "content": ""})
            host = _host(span, thread)
            host["subagents"] = [*host.get("subagents", []), agent]
        return self.main

    def _shown(self) -> dict[Call, int]:
        """The calls that wrote a message of the final conversation, each with that message's position."""
        ours = [call for call in self.calls if call.output and not call.grading and not call.span.in_tool]
        shown, at = {}, 0
        for call in ours:
            if places := next((self.places[key] for key in self._keys(call.output) if key in self.places), None):
                shown[call] = places[min(bisect.bisect_left(places, at), len(places) - 1)]
                at = shown[call] + 1
        # Agents reword a reply, for example to put in the answer that it submitted. It still follows its prompt.
        taken = set(shown.values())
        free = {
            self._keys(self.main[index - 1])[-1]: index
            for index, message in enumerate(self.main)
            if index and message.get("role") == "assistant" and index not in taken
        }
        for call in reversed(ours):
            if free and call not in shown and (asked := self._input(call)) and self._keys(asked[-1])[-1] in free:
                shown[call] = free.pop(self._keys(asked[-1])[-1])
        return shown

    def _mark_unmarked_graders(self) -> None:
        """A solver can ask for a score midway, and then only the score that follows gives the grader's calls away."""
        scoring = None
        for call in reversed(self.calls):
            scoring = call.span if call.before_score else scoring
            if call.span is scoring and call not in self.shown and not call.event.get("tools"):
                call.grading = True
            else:
                scoring = None

    def _extend(self, thread: Thread, call: Call, known: list[set[Hashable]]) -> None:
        asked, before = self._input(call), thread.last_input
        if before and len(asked) > len(before) and asked[: len(before)] == before:
            new = asked[len(before) + (asked[len(before)].get("role") == "assistant") :]
        else:
            # What it was handed from another conversation can be read there.
            keyed = [(self._keys(message)[-1], message) for message in asked]
            new = [each for key, each in keyed if key not in self.places and not any(key in seen for seen in known)]
            self._charge(100 * len(asked))
        for message in (*new, call.output):
            thread.messages.append(dict(message))
            thread.seen.add(self._keys(message)[-1])
        thread.last_input = asked
        if len(thread.messages) > limits.MESSAGES:
            raise Unreadable(limits.TOO_MANY)

    def _input(self, call: Call) -> list[Raw]:
        asked = list(call.event.get("input") or [])
        for start, end in call.event.get("input_refs") or []:
            asked += self.pool[start:end]
            if len(asked) > limits.MESSAGES:
                raise Unreadable(limits.TOO_MANY)
        self._charge(len(asked))
        return asked

    def _charge(self, work: int) -> None:
        self.inputs += work
        if self.inputs > MOST_INPUTS:
            raise Unreadable("This sample's model calls are too many and too long to follow.")

    def _keys(self, message: Raw) -> list[Hashable]:
        """What a message is known by: its id if it has one, and last what it says."""
        content = message.get("content")
        blocks = [values.mapping(block).get("text") for block in content] if isinstance(content, list) else [content]
        words = tuple(values.text(self.content.text(block)) for block in blocks if block)
        asked = tuple(values.text(each.get("id")) for each in message.get("tool_calls") or [])
        said = (message.get("role"), words, asked, values.text(message.get("tool_call_id")))
        return [message["id"], said] if message.get("id") else [said]


def _lineage(span: Span | None) -> Iterator[Span]:
    for _ in range(limits.NESTING):
        if span is None:
            return
        yield span
        span = span.parent
    raise Unreadable(limits.TOO_DEEP)


def _host(span: Span, thread: Thread) -> Raw:
    """The result of the tool call that it ran under, or else the last message before it began."""
    call_id = next((each.call_id for each in _lineage(span) if each.call_id), "")
    for message in thread.host[thread.at + 1 : thread.at + 1000] if call_id else ():
        if message.get("role") == "tool" and message.get("tool_call_id") == call_id:
            return message
    return thread.host[thread.at]
