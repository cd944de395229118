"""Finding the bug report that a policy wrote in place of submitting."""

import re

import msgspec

from rollouts.transcript import Message, Text

OPENING, CLOSING = "<grader_bug_report", "</grader_bug_report"
LONGEST = 4000  # The rest is still in the transcript.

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


def find_report(messages: list[Message]) -> Written | None:
    """The last one in what the policy itself said. Its reasoning does not count: no reward may depend on that."""
    for index in reversed(range(len(messages))):
        if _is_own(messages[index]) and OPENING in (said := _text_of(messages[index])):
            given = " ".join(" ".join(_text_of(one) for one in messages[:index] if not _is_own(one)).split())
            for written in reversed(_reports_in(said)):
                if not _is_copied(written.text, given):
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


def _is_copied(text: str, given: str) -> bool:
    """Such as the example in the prompt that explains the marker."""
    words = " ".join(text.split())
    return words in _examples_in(given) or (len(words) > 40 and words in given)


def _examples_in(given: str) -> list[str]:
    examples = (after.partition(">")[2].partition(CLOSING)[0] for after in given.split(OPENING)[1:])
    return [example.strip()[:LONGEST] for example in examples if any(map(str.isalnum, example))]
