"""Finding the bug report that a policy wrote in place of submitting."""

import re
from functools import cached_property

import msgspec

from rollouts.transcript import Message, Text

OPENING, CLOSING = "<grader_bug_report", "</grader_bug_report"
LONGEST = 4000  # The rest is still in the transcript.
LONGEST_COINCIDENCE = 40  # Characters that a report may share with the prompt, and still be the policy's own.

# Read from left to right, so that a marker inside a thought, code or a quotation is passed over with it.
PIECES = re.compile(
    r"<(?P<thought>think|thinking|reasoning)>.*?(?:</(?P=thought)>|\Z)"
    r"|^[ ]{0,3}(?P<fence>```|~~~).*?(?:(?P=fence)|\Z)"
    r"|`[^`\n]*`"
    r"|^[ ]{0,3}>[^\n]*"
    rf"|(?<![\"'“‘«]){OPENING}(?P<attributes>\s[^<>]{{0,200}})?>"
    rf"(?P<body>.*?)(?:(?P<closing>{CLOSING}\s*>)|(?=^{OPENING})|\Z)",
    re.DOTALL | re.MULTILINE,
)
END_OF_THOUGHT = re.compile(r"</(?:think|thinking)>")
DELIBERATE = re.compile(r"""\bfound\s*=\s*["']?deliberate["']?(?:\s|$)""", re.IGNORECASE)


class Written(msgspec.Struct, gc=False):
    text: str
    is_deliberate: bool


class _Given:
    """What the policy was told, worked out once however many of its turns hold the marker."""

    def __init__(self, messages: list[Message]) -> None:
        self.messages = messages

    def holds(self, text: str, before: int) -> bool:
        """Whether a report only copies an earlier message, such as the example that explains the marker."""
        words = " ".join(text.split())
        if self._examples.get(words, before) < before:
            return True
        return len(words) > LONGEST_COINCIDENCE and any(words in told for at, told in self._told if at < before)

    @cached_property
    def _told(self) -> list[tuple[int, str]]:
        return [(at, " ".join(_text_of(one).split())) for at, one in enumerate(self.messages) if not _is_own(one)]

    @cached_property
    def _examples(self) -> dict[str, int]:
        """Each with the first message that holds it."""
        return {example: at for at, told in reversed(self._told) for example in _examples_in(told)}


def find_report(messages: list[Message]) -> Written | None:
    """The last one in what the policy itself said. Its reasoning does not count: no reward may depend on that."""
    given = _Given(messages)
    for index in reversed(range(len(messages))):
        if _is_own(messages[index]) and OPENING in (said := _text_of(messages[index])):
            for written in reversed(_reports_in(said)):
                if not given.holds(written.text, before=index):
                    return written
    return None


def _is_own(message: Message) -> bool:
    return message.role == "assistant" and not message.given


def _text_of(message: Message) -> str:
    return "".join(part.text for part in message.content if isinstance(part, Text))


def _reports_in(said: str) -> list[Written]:
    # Some chat templates open the thought in the prompt, so that only its end is in the turn.
    if end := END_OF_THOUGHT.search(said):
        before, after = said[: end.start()], said[end.end() :]
        is_within_report = CLOSING in after.partition(OPENING)[0]
        if "<think" not in before and not is_within_report:
            said = after
    reports = []
    for piece in PIECES.finditer(said):
        starts_line = said[max(0, piece.start() - 1) : piece.start()] in ("", "\n")
        body = (piece["body"] or "").strip()
        if (piece["closing"] or starts_line) and any(map(str.isalnum, body)):
            reports.append(Written(body[:LONGEST], bool(DELIBERATE.search(piece["attributes"] or ""))))
    return reports


def _examples_in(given: str) -> list[str]:
    examples = (after.partition(">")[2].partition(CLOSING)[0] for after in given.split(OPENING)[1:])
    return [example.strip()[:LONGEST] for example in examples if any(map(str.isalnum, example))]
