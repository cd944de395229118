"""How one environment's transcripts are best read. The same for all of its rollouts, so it gives no canary away."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import pairwise, takewhile
from typing import Any

import re2

from rollouts.transcript import Message, Text, Transcript

SHORTEST_FOLD = 500
SHARED_BY = 0.8
SEGMENT = re.compile(r".*?(?:\n|[.!?] |\Z)", re.DOTALL)
LONGEST_PROMPT = 300_000
# Name: (what the researcher reads, the pattern). The first group that matched is the action.
ACTION_RULES = {
    "requests": (
        "The whole message is a request or FINISH(…)",
        r"(?s)\A\s*((?:GET|POST|PUT|PATCH|DELETE) +https?://.*|FINISH\(.*\))\s*\z",
    ),
    "commands": (
        "A fenced block at the end is a command",
        r"(?s)(?m:^)```(?:bash|sh|shell|mswea_bash_command)?\n((?:[^`]|`[^`]|``[^`])*?)\n```\s*\z",
    ),
    "tags": (
        "Actions stand in <action> or <tool_call> tags",
        r"(?s)<(?:action|tool_call|execute|execute_bash|command)>(.*?)</(?:action|tool_call|execute|execute_bash|command)>",
    ),
    "react": ("A line starts with “Action:”", r"(?sm)^Action:\s*(.+)\z"),
}


@dataclass(frozen=True)
class Guide:
    shared: frozenset[int] = frozenset()  # Checksums of the sentences that nearly every prompt has.
    action_pattern: str = ""
    facts: Sequence[tuple[str, str]] = ()  # (label, field)
    files: Sequence[tuple[str, str]] = ()  # (name, text)
    files_field: str = ""
    glossary: Mapping[str, str] = field(default_factory=dict)
    environment_id: int | None = None  # Its tier decides whether the assistant may use a language model.

    def shared_spans(self, text: str) -> list[tuple[int, int]]:
        if not self.shared or not SHORTEST_FOLD <= len(text) <= LONGEST_PROMPT:
            return []
        spans: list[tuple[int, int]] = []
        for segment in SEGMENT.finditer(text):
            if _checksum(segment[0]) in self.shared:
                start = spans.pop()[0] if spans and spans[-1][1] == segment.start() else segment.start()
                spans.append((start, segment.end()))
        whole_lines = [_whole_lines(text, start, end) for start, end in spans]
        return [(start, end) for start, end in whole_lines if end - start >= SHORTEST_FOLD]

    def actions_in(self, text: str) -> list[tuple[int, int, str]]:
        """Start, end and text of each action that the model wrote as plain text."""
        return _actions(self.action_pattern, text) if self.action_pattern and len(text) <= LONGEST_PROMPT else []

    def answers_action(self, messages: Sequence[Message], index: int) -> bool:
        """Whether a user turn is really the result of the action before it."""
        if not self.action_pattern or index == 0 or messages[index].role != "user":
            return False
        before = messages[index - 1]
        return before.role == "assistant" and any(self.actions_in(text) for text in _texts([before]))


def prompt_of(messages: Sequence[Message]) -> list[Message]:
    return list(takewhile(lambda message: message.role != "assistant" or message.given, messages))


def shared_sentences(transcripts: Iterable[Transcript]) -> frozenset[int]:
    """Where every prompt is the same, only the standing instructions count, so that a task is left to read."""
    transcripts = list(transcripts)
    prompts = {tuple(text[:LONGEST_PROMPT] for text in _texts(prompt_of(one.messages))) for one in transcripts}
    if len(prompts) == 1 and len(transcripts) > 1:
        *instructions, _ = prompt_of(transcripts[0].messages) or [Message("user")]
        standing = _texts(message for message in instructions if message.role in ("system", "developer"))
        return frozenset(_checksum(segment) for text in standing for segment in SEGMENT.findall(text[:LONGEST_PROMPT]))
    counts = Counter(
        checksum
        for prompt in prompts
        for checksum in {_checksum(segment) for text in prompt for segment in SEGMENT.findall(text)}
    )
    return frozenset(checksum for checksum, count in counts.items() if count >= max(2, SHARED_BY * len(prompts)))


def likely_action_rule(transcripts: Iterable[Transcript]) -> str:
    """The rule that explains nearly every user turn which follows the model, if it never calls a tool properly."""
    answered = []
    for transcript in transcripts:
        if any(message.tool_calls for message in transcript.messages):
            return ""
        pairs = pairwise(transcript.messages[:40])
        answered += [
            "\n".join(_texts([a]))[:LONGEST_PROMPT] for a, b in pairs if (a.role, b.role) == ("assistant", "user")
        ]
    for name, (_, pattern) in ACTION_RULES.items():
        if len(answered) >= 3 and sum(bool(_actions(pattern, text)) for text in answered) >= SHARED_BY * len(answered):
            return name
    return ""


def field_of(transcript: Transcript, name: str) -> Any:
    """`reference`, or a dotted path into the metadata."""
    if name == "reference":
        return transcript.reference or None
    value: Any = transcript.metadata
    for key in name.removeprefix("metadata.").split("."):
        value = value.get(key) if isinstance(value, dict) else None
    return value


@lru_cache(maxsize=64)
def compiled(pattern: str) -> Any:
    """RE2 takes linear time, whatever a researcher types and whatever a model writes."""
    options = re2.Options()
    options.log_errors = False
    return re2.compile(pattern, options)


def _actions(pattern: str, text: str) -> list[tuple[int, int, str]]:
    """A group stands for the match only if it leaves out nothing but a short wrapper, such as tags or a fence."""
    found = []
    for match in compiled(pattern).finditer(text):
        whole = match.group(0)
        inner = next((group for group in match.groups() if group), whole)
        if whole.strip():
            found.append((match.start(), match.end(), inner if len(whole.strip()) - len(inner) <= 40 else whole))
    return found


def _whole_lines(text: str, start: int, end: int) -> tuple[int, int]:
    """A line that differs is read from its beginning to its end, unless it is very long."""
    line_start = text.rfind("\n", start, end) + 1
    if end < len(text) and line_start and end - line_start < SHORTEST_FOLD:
        end = line_start
    line_end = text.find("\n", start, end) + 1
    if start and text[start - 1] != "\n" and line_end and line_end - start < SHORTEST_FOLD:
        start = line_end
    return start, end


def _texts(messages: Iterable[Message]) -> Iterator[str]:
    return (part.text for message in messages for part in message.content if isinstance(part, Text))


def _checksum(segment: str) -> int:
    return int.from_bytes(hashlib.blake2b(segment.strip().encode(), digest_size=8).digest())
