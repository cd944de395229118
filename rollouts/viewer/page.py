"""Turns for a page, a window at a time, so that a transcript of any length opens as fast as a short one."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import takewhile
from typing import Any

from django.utils.safestring import SafeString

from rollouts.formats.chat_text import GUESSED
from rollouts.transcript import Text, Transcript
from rollouts.viewer.blocks import LONGEST_RENDERED, Block, Painter, PassageView
from rollouts.viewer.guide import Guide, field_of, prompt_of
from rollouts.viewer.markup import draw
from rollouts.viewer.outline import Outline, outline_of
from rollouts.viewer.passages import Passage, Section, Turn
from rollouts.viewer.text import Mark, marked

FIRST_TURNS, LAST_TURNS, SUBAGENT_TURNS = 24, 4, 6
TURNS_AT_A_TIME = 40  # Also in parts.jinja and viewer.js.
CHARACTERS_AT_A_TIME = 120_000
SPEAKERS = {
    "system": "Instructions",
    "developer": "Instructions",
    "user": "User",
    "assistant": "The AI",
    "tool": "Result",
    "submission": "What the AI handed in",
    "note": "A note on the record, which the AI did not see",
}


@dataclass
class Gap:
    """Turns that are not on the page yet."""

    first: int
    last: int
    is_gap = True

    @property
    def count(self) -> int:
        return self.last - self.first + 1


@dataclass
class SectionView:
    prefix: str
    name: SafeString
    turn_count: int
    items: "list[TurnView | Gap]"
    is_section = True


@dataclass
class TurnView:
    number: int
    label: str
    role: str
    speaker: SafeString
    entries: list[PassageView | SectionView]
    ends_task: bool = False  # The case facts and the sandbox's files follow it.
    is_gap = False


@dataclass
class TranscriptView:
    url: str  # Of its further parts. Without one, only the first window is there.
    name: str  # Sets its anchors apart from those of another transcript on the page.
    section: SectionView
    error: SafeString
    outline: Outline | None
    facts: list[tuple[str, list[Block]]]
    files: list[tuple[SafeString, int, list[Block]]]

    def drawn_turns(self) -> SafeString:
        return draw("items", self.section, self.name, bool(self.url), self)

    def drawn_outline(self) -> SafeString:
        return draw("outline", self.outline or (), self.name)


@dataclass
class Reader:
    transcript: Transcript
    guide: Guide = field(default_factory=Guide)
    marks: Sequence[Mark] = ()
    exact: bool = False

    def __post_init__(self) -> None:
        self.root = Section(self.transcript.messages)
        self.painter = Painter(self.guide, self.marks, self.exact)
        self.prompt_length = len(prompt_of(self.transcript.messages))

    def view(self, url: str = "", name: str = "turn") -> TranscriptView:
        section = self.opening(self.root, FIRST_TURNS, LAST_TURNS)
        opening = list(takewhile(lambda item: isinstance(item, TurnView), section.items))
        task = [turn for turn in self.root.turns[: len(opening)] if turn.index < self.prompt_length]
        if opening and isinstance(last := opening[max(0, len(task) - 1)], TurnView):
            last.ends_task = True
        whole = not any(isinstance(item, Gap) for item in section.items)
        facts = [(label, field_of(self.transcript, name)) for label, name in self.guide.facts]
        return TranscriptView(
            url=url,
            name=name,
            section=section,
            error=marked(self.transcript.error[:LONGEST_RENDERED]),
            outline=outline_of(self.root, self.guide) if whole else None,
            facts=[(label, self.painter.value(value)) for label, value in facts if value is not None],
            files=[
                (marked(name), len(text), self.painter.value(text, name.endswith((".md", ".txt"))))
                for name, text in self._files()
            ],
        )

    def opening(self, section: Section, first: int, last: int = 0) -> SectionView:
        """The first turns and the last, where the outcome is."""
        total = len(section.turns)
        head = self._turns(section, 1, total if total <= first + 2 * last else first)
        tail = self._turns(section, max(len(head), total - last) + 1, total)
        items: list[TurnView | Gap] = [*head]
        for turn in tail:
            items += [*_gap(_last_number(items) + 1, turn.number - 1), turn]
        return self._section_view(section, items + _gap(_last_number(items) + 1, total))

    def window(self, section: Section, first: int, last: int, start: int) -> SectionView:
        """What takes the place of the gap from `first` to `last`: turns from `start` on, and gaps around them."""
        turns = self._turns(section, start, min(last, start + TURNS_AT_A_TIME - 1))
        return self._section_view(section, [*_gap(first, start - 1), *turns, *_gap(start + len(turns), last)])

    def passage(self, passage: Passage) -> PassageView:
        section = self.root.section(passage.path[-1][0])
        assert section
        return self._passage(section, section.turns[passage.path[-1][1] - 1], passage)

    def _passage(self, section: Section, turn: Turn, passage: Passage) -> PassageView:
        is_result = passage.kind == "text" and self.guide.answers_action(section.messages, turn.index)
        in_prompt = section is self.root and turn.index < self.prompt_length
        return self.painter.passage(passage, "result" if is_result else passage.kind, in_prompt)

    def _turns(self, section: Section, first: int, last: int) -> list[TurnView]:
        views, characters = [], 0
        for turn in section.turns[first - 1 : last]:
            if characters > CHARACTERS_AT_A_TIME:
                break
            views.append(self._turn(section, turn))
            passages = [entry for entry in views[-1].entries if isinstance(entry, PassageView)]
            characters += sum(len(block.html) for passage in passages for block in passage.blocks) // 2
        return views

    def _turn(self, section: Section, turn: Turn) -> TurnView:
        message = section.messages[turn.index]
        role = message.role
        if self.guide.answers_action(section.messages, turn.index):
            role, speaker = "tool", "Sent back to the AI"
        elif role == "user" and section is self.root and turn.index < self.prompt_length:
            speaker = "The task"
        elif message.given:
            role, speaker = "other", "Given to the AI as its own earlier turn; it did not write this"
        else:
            speaker = SPEAKERS.get(role) or f"Marked in the record as “{role[:40]}”"
        if message.name == GUESSED:
            speaker += " (going by a marker in the AI's output, which it could have written itself)"
        depth = len(section.above)
        return TurnView(
            number=turn.number,
            label=".".join(str(number) for _, number in (*section.above, ("", turn.number))),
            role=role if role in SPEAKERS else "other",
            speaker=marked(speaker),
            entries=[
                self.opening(entry, SUBAGENT_TURNS if depth < 2 else 0)
                if isinstance(entry, Section)
                else self._passage(section, turn, entry)
                for entry in section.contents(turn)
            ],
        )

    def _section_view(self, section: Section, items: list[TurnView | Gap]) -> SectionView:
        return SectionView(section.prefix, marked(section.name[:200]), len(section.turns), items)

    def _files(self) -> list[tuple[str, str]]:
        own: Any = field_of(self.transcript, self.guide.files_field) if self.guide.files_field else None
        pairs = own.items() if isinstance(own, dict) else [(name, "") for name in own] if isinstance(own, list) else []
        return [*self.guide.files, *((str(name), str(text or "")) for name, text in pairs)]


def view_of(
    transcript: Transcript, guide: Guide | None = None, url: str = "", marks: Sequence[Mark] = (), name: str = "turn"
) -> TranscriptView:
    return Reader(transcript, guide or Guide(), marks).view(url, name)


def excerpt(transcript: Transcript, length: int = 160) -> SafeString:
    """The start of the AI's last words, for lists."""
    spoken = (message for message in reversed(transcript.messages) if message.role == "assistant" and not message.given)
    texts = (part.text for message in spoken for part in message.content if isinstance(part, Text))
    words = " ".join(next((text for text in texts if text.strip()), "").lstrip()[: length * 4].split())
    return marked(words[:length] + "…" if len(words) > length else words or "(no text)")


def _gap(first: int, last: int) -> list[TurnView | Gap]:
    return [Gap(first, last)] if first <= last else []


def _last_number(items: list[TurnView | Gap]) -> int:
    return items[-1].number if items and isinstance(items[-1], TurnView) else 0
