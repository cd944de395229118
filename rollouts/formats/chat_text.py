"""Turns out of a chat template that was decoded to text. The roles are a guess, so callers keep the raw text too."""

import re
from typing import Any

from rollouts.formats import messages
from rollouts.formats.report import Report
from rollouts.transcript import Message

NAMES = "system|user|assistant|model|tool|ipython"
ROLES = {"model": "assistant", "ipython": "tool"}
# Each matches the border between two turns, and captures the role of the second.
SPECIAL = [
    re.compile(rf"(?:<\|im_end\|>\s{{0,2}})?<\|im_start\|>({NAMES})\n"),
    re.compile(rf"(?:<\|eo[tm]_id\|>)?<\|start_header_id\|>({NAMES})<\|end_header_id\|>\n{{0,2}}"),
    re.compile(rf"(?:<end_of_turn>\s{{0,2}})?<start_of_turn>({NAMES})\n"),
    re.compile(r"(?:<｜end▁of▁sentence｜>)?<｜(User|Assistant)｜>"),
]
# Without the special tokens: Qwen and Gemma leave the role on a line of its own, and Llama glues it to the last word.
BARE = [
    re.compile(rf"(?:\A|\n|(?<=</tool_call>))({NAMES})\n"),
    re.compile(rf"(?<!\s)({NAMES})\n\n"),
]
START = re.compile(r"\A(<\|begin_of_text\|>|<bos>|<s>|<｜begin▁of▁sentence｜>)+")
GUESSED = "role guessed from the text"
LATER_TURNS = (
    "Some outputs seem to hold several turns, and were split where a role is named. A model can write such a line "
    "itself, so those turns are marked as guessed."
)

Turn = dict[str, Any]


def conversation(prompt: Any, completion: Any, report: Report) -> tuple[list[Message], bool]:
    """The messages, and whether text was split to make them."""
    if isinstance(prompt, str) and isinstance(completion, str):
        for border in SPECIAL + BARE:
            if turns := _prompt(prompt, border):
                # What follows the prompt's last border, such as an opening <think>, starts the answer.
                answer = _answer(turns.pop()["content"] + completion, border)
                if len(answer) > 1:
                    report.warn(LATER_TURNS)
                return messages.parse(messages.given(turns) + answer), True
    return messages.conversation(prompt, completion), False


def whole(text: str) -> list[Message] | None:
    """For a prompt and its answer in one text. None if it is in no known template."""
    return next((messages.parse(turns) for border in SPECIAL + BARE if (turns := _prompt(text, border))), None)


def _role(match: re.Match[str]) -> str:
    return ROLES.get(match[1], match[1].lower())


def _prompt(text: str, border: re.Pattern[str]) -> list[Turn]:
    """Empty unless the text is in this template. The last turn is the assistant's."""
    if not (border.match(text) if border in BARE else "<" in text):
        return []
    text = START.sub("", text)
    found = list(border.finditer(text))
    if border in BARE:
        while found and _role(found[-1]) != "assistant":
            found.pop()
        if len(found) < 2 or _role(found[0]) == "assistant":
            return []
        between = _alternating(found[1:-1], _role(found[0]))
        found = [found[0], *(between[:-1] if between and _role(between[-1]) == "assistant" else between), found[-1]]
    if not any(_role(match) == "assistant" for match in found):
        return []
    turns = _cut(text, found, "system")
    return turns if turns[0]["content"] else turns[1:]


def _answer(text: str, border: re.Pattern[str]) -> list[Turn]:
    if border in BARE and not any(f"{role}\n" in text for role in ("user", "tool", "ipython")):
        return [{"role": "assistant", "content": text}]  # Most are one turn, and the pattern is slow on long text.
    found = _alternating(list(border.finditer(text)), "assistant")
    if found and _role(found[-1]) != "assistant" and not text.startswith("<tool_response>", found[-1].end()):
        found.pop()  # Nothing answers it, so it is more likely the model's own text.
    turns = _cut(text, found, "assistant")
    for turn in turns:
        if turn["role"] != "assistant":
            turn["name"] = GUESSED
    return turns


def _alternating(found: list[re.Match[str]], role: str) -> list[re.Match[str]]:
    """A role's name where that role cannot speak is an ordinary word."""
    kept = []
    for match in found:
        if _role(match) in (("assistant",) if role in ("user", "tool") else ("user", "tool")):
            kept.append(match)
            role = _role(match)
    return kept


def _cut(text: str, borders: list[re.Match[str]], first_role: str) -> list[Turn]:
    starts = [(first_role, 0), *((_role(match), match.end()) for match in borders)]
    ends = [*(match.start() for match in borders), len(text)]
    return [
        {"role": "tool" if role == "user" and text.startswith("<tool_response>", at) else role, "content": text[at:end]}
        for (role, at), end in zip(starts, ends, strict=True)
    ]
