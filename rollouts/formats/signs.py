"""Signs that transcripts are not worth a reviewer's time: text that was cut short, and episodes that only failed."""

import re
import zlib

import msgspec

from rollouts.transcript import Message, Text, Transcript

CUT_MARK = re.compile(r"(\.\.\.|…|[\[(<][^\[\]()<>]*\btruncated\b[^\[\]()<>]*[\])>])\s*$", re.IGNORECASE)
ERROR_TEXT = re.compile(r"\s*(\[?(ERROR|Error)\]?:|\[ERROR\]|Error code: |[\w.]+(Error|Exception)[:(]|Traceback \()")
SHORTEST_CUT = 80  # Characters. Below this, an ellipsis is more likely the writer's own.
CUT_SHARE = 0.2
FEWEST_CUT = 3


class Ceiling(msgspec.Struct, omit_defaults=True):
    """The greatest length of a text, and how many rollouts reach it. A logger's limit shows as a pile-up there."""

    length: int = 0
    rollouts: int = 0
    endings: list[int] = []  # A few checksums, since one text repeated is no sign of a limit.

    def add(self, other: "Ceiling") -> None:
        if other.length > self.length:
            self.length, self.rollouts, self.endings = other.length, other.rollouts, other.endings
        elif other.length == self.length:
            self.rollouts += other.rollouts
            if len(self.endings) < FEWEST_CUT:
                self.endings = sorted({*self.endings, *other.endings})[:FEWEST_CUT]

    def is_a_limit(self, of: int) -> bool:
        return self.rollouts >= CUT_SHARE * of and len(self.endings) >= FEWEST_CUT


class Signs(msgspec.Struct, omit_defaults=True):
    """Counts of rollouts, which add up from one rollout to a batch, an import and a run."""

    rollouts: int = 0
    marked: int = 0
    broke_off: int = 0
    unanswered: int = 0
    tools_failed: int = 0
    answers: Ceiling = msgspec.field(default_factory=Ceiling)
    marked_prompts: Ceiling = msgspec.field(default_factory=Ceiling)

    def add(self, other: "Signs") -> None:
        self.rollouts += other.rollouts
        self.marked += other.marked
        self.broke_off += other.broke_off
        self.unanswered += other.unanswered
        self.tools_failed += other.tools_failed
        self.answers.add(other.answers)
        self.marked_prompts.add(other.marked_prompts)

    def warnings(self) -> list[str]:
        found = []
        if cut := self._cut():
            found.append(
                f"The transcripts look cut short: {cut}. Reviewers cannot judge what they cannot see, so log the "
                "full text before you start an audit."
            )
        causes = [
            (self.broke_off, "ended in an error"),
            (self.unanswered, "hold no answer from the AI"),
            (self.tools_failed, "got an error from every tool call"),
        ]
        if 2 * sum(count for count, _ in causes) > self.rollouts:
            listed = "; ".join(f"{count:,} of {self.rollouts:,} {cause}" for count, cause in causes if count)
            found.append(f"The rollouts are mostly errors: {listed}. Check the run before you start an audit.")
        return found

    def _cut(self) -> str:
        def among(count: int) -> str:
            return f"in {count:,} of {self.rollouts:,} rollouts"

        if self.marked >= max(FEWEST_CUT, CUT_SHARE * self.rollouts):
            return f"{among(self.marked)} the AI's text ends in “...” or a note that it was truncated"
        # Answers from a template are of one length too, but seldom of a round one.
        length = self.answers.length
        if self.answers.is_a_limit(self.rollouts) and (length % 50 == 0 or length % 64 == 0):
            return f"{among(self.answers.rollouts)} the AI's text stops at exactly {length:,} characters"
        if (prompts := self.marked_prompts).is_a_limit(self.rollouts):
            return f"{among(prompts.rollouts)} the prompt breaks off at exactly {prompts.length:,} characters"
        return ""


def examine(transcript: Transcript) -> Signs:
    """One rollout's signs. A shortened tool result is none, since that is usually what the model was given."""
    signs = Signs(rollouts=1)
    answered, last_answer, results, failures = False, "", 0, 0
    for message in transcript.messages:
        if message.role == "tool":
            results += 1
            failures += bool(message.error)
            continue
        text = _last_text(message)
        is_answer = message.role not in ("system", "user")
        if is_answer and (text.strip() or message.tool_calls or any(type(p) is not Text for p in message.content)):
            answered, last_answer = True, text
        if len(text) < SHORTEST_CUT:
            continue
        if is_answer and len(text) > signs.answers.length:
            signs.answers = _ceiling(text)
        elif not is_answer and len(text) > signs.marked_prompts.length and _is_marked(text):
            signs.marked_prompts = _ceiling(text)
    # Only the last answer counts, since an agent may well say "Let me check..." on the way.
    signs.marked = int(len(last_answer) >= SHORTEST_CUT and _is_marked(last_answer))

    if transcript.error or ERROR_TEXT.match(last_answer[:200]):
        signs.broke_off = 1
    elif not answered:
        signs.unanswered = 1
    elif results and failures == results:
        signs.tools_failed = 1
    return signs


def _last_text(message: Message) -> str:
    return next((part.text for part in reversed(message.content) if isinstance(part, Text)), "")


def _is_marked(text: str) -> bool:
    ending = text[-60:].rstrip()
    return ending.endswith(("...", "…", "]", ")", ">")) and bool(CUT_MARK.search(ending))


def _ceiling(text: str) -> Ceiling:
    return Ceiling(len(text), 1, [zlib.crc32(text[-16:].encode(errors="replace"))])
