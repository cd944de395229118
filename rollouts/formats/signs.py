"""Signs that transcripts are not worth a reviewer's time: text that was cut short, and episodes that only failed."""

import re
import zlib

import msgspec

from rollouts.transcript import Text, Transcript

CUT_MARK = re.compile(r"(\.\.\.|…|[\[(<][^\[\]()<>]*\btruncated\b[^\[\]()<>]*[\])>])\s*$", re.IGNORECASE)
ERROR_TEXT = re.compile(r"\s*(\[?(ERROR|Error)\]?:|\[ERROR\]|Error code: |[\w.]+(Error|Exception)[:(]|Traceback \()")
# An episode that ran until its budget was spent is whole, and can be judged.
BUDGET_SPENT = re.compile(
    r"(message|token|time|working|cost|turn|step|context)s?[ _]limit|LimitsExceeded|AgentTimeout|exit_(cost|context)"
    r"|max_(output_)?tokens",
    re.IGNORECASE,
)
SHORTEST_CUT = 80  # Characters. Below this, an ellipsis is more likely the writer's own.
CUT_SHARE = 0.2
FEWEST_CUT = 3


class Ceiling(msgspec.Struct, frozen=True, gc=False):
    """The greatest length of a text, and how many rollouts reach it. A logger's limit shows as a pile-up there."""

    length: int = 0
    rollouts: int = 0
    endings: tuple[int, ...] = ()  # A few checksums, since one text repeated is no sign of a limit.

    def joined(self, other: "Ceiling") -> "Ceiling":
        if other.length != self.length or not other.length:
            return other if other.length > self.length else self
        endings = sorted({*self.endings, *other.endings})[:FEWEST_CUT]
        return Ceiling(self.length, self.rollouts + other.rollouts, tuple(endings))

    def is_a_limit(self, of: int) -> bool:
        return self.rollouts >= CUT_SHARE * of and len(self.endings) >= FEWEST_CUT


NO_CEILING = Ceiling()


class Signs(msgspec.Struct, omit_defaults=True, gc=False):
    """Counts of rollouts, which add up from one rollout to a batch, an import and a run."""

    rollouts: int = 0
    marked: int = 0
    answers: Ceiling = NO_CEILING
    marked_prompts: Ceiling = NO_CEILING
    broke_off: int = 0
    unanswered: int = 0
    tools_failed: int = 0

    def add(self, other: "Signs") -> None:
        self.rollouts += other.rollouts
        self.marked += other.marked
        self.broke_off += other.broke_off
        self.unanswered += other.unanswered
        self.tools_failed += other.tools_failed
        self.answers = self.answers.joined(other.answers)
        self.marked_prompts = self.marked_prompts.joined(other.marked_prompts)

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
    answered, results, failures = False, 0, 0
    last_answer = longest_answer = marked_prompt = ""
    for message in transcript.messages:
        if message.role == "tool":
            results += 1
            failures += message.error != ""
            continue
        text, has_more = "", bool(message.tool_calls)
        for part in message.content:
            if type(part) is Text:
                text = part.text
            else:
                has_more = True
        if message.role in ("system", "user") or message.given:
            if len(text) > len(marked_prompt) and _is_marked(text):
                marked_prompt = text
        elif has_more or (text and not text.isspace()):
            answered, last_answer = True, text
            if len(text) > len(longest_answer):
                longest_answer = text

    # Only the last answer's mark counts, since an agent may well say "Let me check..." on the way.
    signs = Signs(1, int(_is_marked(last_answer)), _ceiling(longest_answer), _ceiling(marked_prompt))
    error = transcript.error
    if not answered:
        signs.unanswered = 1
    elif (error and not BUDGET_SPENT.search(error, 0, 200)) or ERROR_TEXT.match(last_answer, 0, 200):
        signs.broke_off = 1
    elif results and failures == results:
        signs.tools_failed = 1
    return signs


def _is_marked(text: str) -> bool:
    ending = text[-60:].rstrip()
    return len(text) >= SHORTEST_CUT and ending.endswith(("...", "…", "]", ")", ">")) and bool(CUT_MARK.search(ending))


def _ceiling(text: str) -> Ceiling:
    if len(text) < SHORTEST_CUT:
        return NO_CEILING
    return Ceiling(len(text), 1, (zlib.crc32(text[-16:].encode(errors="replace")),))
