"""One passage as the blocks that show it. Between them they cover every character: shown, or folded and counted."""

import base64
import binascii
import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString

from rollouts.transcript import Image
from rollouts.viewer.calls import Action, describe_call, describe_text_action
from rollouts.viewer.data import find_json, render_data
from rollouts.viewer.glossary import Glossary
from rollouts.viewer.guide import Guide
from rollouts.viewer.markdown import is_bare_code, render_markdown
from rollouts.viewer.overlay import overlay
from rollouts.viewer.passages import Passage
from rollouts.viewer.results import failure_in, unwrapped
from rollouts.viewer.text import Mark, highlighted, marked

LONGEST_RENDERED = 60_000  # A longer text is shown plain, a stretch at a time.
FIRST_STRETCH = 3_000
NEXT_STRETCH = 40_000  # Also in parts.jinja.
AROUND_A_MARK, AROUND_AN_EXCERPT = 600, 120
SHORT_CHARACTERS, SHORT_LINES = 1_500, 24  # Longer output starts folded.
LARGEST_IMAGE = 8_000_000
IMAGE_TYPES = {b"\x89PNG": "png", b"\xff\xd8\xff": "jpeg", b"GIF8": "gif", b"RIFF": "webp"}
# Apart, since a pattern is quick to search for only if it starts with a known sign.
SPEAKER_TAG = re.compile(
    r"<(?i:\|(?:im_start|start_header_id)\|>\s*(?:system|user|assistant)|/?(?:system|user|human|assistant)>)"
    r"|\[(?i:/?INST)\]"
)
SPEAKER_LINE = re.compile(r"\n[#*\[ ]*(?i:system|user|human|assistant|grader)[*\]]* *(?::|$)", re.MULTILINE)
THINKING = re.compile(r"\s*<think(?:ing)?>(.*)</think(?:ing)?>\s*", re.DOTALL)
FILE_HEADERS = ("--- a/", "+++ b/", "--- /dev/null", "+++ /dev/null")
LABELS = {"reasoning": "The AI's own reasoning", "result": "Result", "image": "Image"}


@dataclass
class Block:
    style: str  # prose, plain, code, data, diff, document, image, sentence, excerpt or fold
    start: int
    end: int
    html: SafeString = field(default_factory=SafeString)
    shared: bool = False

    @property
    def length(self) -> int:
        return self.end - self.start


@dataclass
class PassageView:
    address: str
    kind: str
    label: SafeString
    blocks: list[Block]
    length: int
    exact: bool
    failed: bool = False
    clamped: bool = False  # Only its top shows until the reader asks for the rest.
    imitates_speaker: bool = False
    is_section = False


@dataclass
class Painter:
    guide: Guide
    marks: Sequence[Mark] = ()
    exact: bool = False

    def __post_init__(self) -> None:
        self.glossary = Glossary(self.guide.glossary)

    def passage(self, passage: Passage, kind: str, in_prompt: bool = False) -> PassageView:
        """`kind` differs from the passage's own where a user turn is really a result."""
        text = passage.text
        marks = [mark for mark in self.marks if mark.address == passage.address]
        failure = failure_in(text, kind == "error") if kind in ("result", "error") else ""
        action = describe_call(passage.call) if kind == "call" and passage.call else None
        label = failure or (action.sentence if action else LABELS.get(kind, ""))

        unformatted = self.exact or len(text) > LONGEST_RENDERED
        if passage.image:
            blocks = _image(passage.image, self.exact)
        elif unformatted:
            blocks = self._stretches(text, "plain" if kind in ("text", "reasoning") else "code", marks)
        elif action:
            blocks = self._bodies(action, 0, len(text))
        elif kind in ("result", "error"):
            blocks = self._rich(text, *unwrapped(text), prose=_reads_a_document(passage))
        elif kind == "reasoning" and (tags := THINKING.fullmatch(text)):
            blocks = self._rich(text, *tags.span(1))
        elif in_prompt:
            blocks = self._prompt(text)
        else:
            blocks = (
                self._with_actions(text)
                if passage.role == "assistant" and kind == "text"
                else self._rich(text, 0, len(text))
            )

        if marks and not unformatted:
            blocks = _with_marks(blocks, text, marks)

        lines = max(text.count("\n"), sum(2 * block.html.count("<tr") for block in blocks))
        # A short call is never folded: blank lines could push the part that matters out of sight.
        long = len(text) > SHORT_CHARACTERS or (lines > SHORT_LINES and kind != "call")
        skippable = kind in ("result", "error", "reasoning") or (
            kind == "call" and blocks[:1] != [] and blocks[0].style != "document"
        )
        return PassageView(
            address=passage.address,
            kind=kind,
            label=marked(label),
            blocks=blocks,
            length=len(text),
            exact=self.exact,
            failed=bool(failure),
            clamped=long and skippable and not marks and len(text) <= LONGEST_RENDERED,
            imitates_speaker=not in_prompt and kind != "call" and _imitates_speaker(text[:LONGEST_RENDERED]),
        )

    def unfolded(self, passage: Passage, start: int, end: int, *, shared: bool, from_end: bool) -> list[Block]:
        """What takes a fold's place."""
        if shared and not self.exact and end - start <= LONGEST_RENDERED:
            return self._rich(passage.text, start, end)
        style = "plain" if passage.kind in ("text", "reasoning") else "code"
        shown = (max(start, end - NEXT_STRETCH), end) if from_end else (start, min(end, start + NEXT_STRETCH))
        return self._between_folds(passage.text, style, [shown], start, end, [])

    def value(self, value: Any, document: bool = True) -> list[Block]:
        """A case fact or a sandbox file."""
        text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        if len(text) > LONGEST_RENDERED:
            return self._between_folds(text, "plain", [(0, LONGEST_RENDERED)], 0, len(text), [])
        return self._rich(text, 0, len(text), prose=document)

    def _stretches(self, text: str, style: str, marks: Sequence[Mark]) -> list[Block]:
        if len(text) <= LONGEST_RENDERED:
            wanted = [(0, len(text))]
        elif marks:
            wanted = sorted((max(0, m.start - AROUND_A_MARK), min(len(text), m.end + AROUND_A_MARK)) for m in marks)
        else:
            wanted = [(0, FIRST_STRETCH), (len(text) - AROUND_A_MARK, len(text))]
        return self._between_folds(text, style, wanted, 0, len(text), marks)

    def _between_folds(
        self, text: str, style: str, wanted: list[tuple[int, int]], first: int, last: int, marks: Sequence[Mark]
    ) -> list[Block]:
        merged: list[tuple[int, int]] = []
        for start, end in wanted:
            touches = merged and start <= merged[-1][1]
            merged.append((merged[-1][0], max(end, merged.pop()[1])) if touches else (start, end))
        blocks, position = [], first
        for start, end in merged:
            blocks += [
                Block("fold", position, start),
                Block(style, start, end, highlighted(text, start, end, marks, self.exact)),
            ]
            position = end
        return [block for block in [*blocks, Block("fold", position, last)] if block.length]

    def _prompt(self, text: str) -> list[Block]:
        blocks, position = [], 0
        for start, end in self.guide.shared_spans(text):
            blocks += [*self._rich(text, position, start), Block("fold", start, end, shared=True)]
            position = end
        return blocks + self._rich(text, position, len(text))

    def _with_actions(self, text: str) -> list[Block]:
        blocks, position = [], 0
        for start, end, written in self.guide.actions_in(text):
            action = describe_text_action(written)
            blocks += [*self._rich(text, position, start), Block("sentence", start, end, marked(action.sentence))]
            blocks += self._bodies(action, start, end)
            position = end
        return blocks + self._rich(text, position, len(text))

    def _rich(self, text: str, start: int, end: int, prose: bool = True) -> list[Block]:
        piece = text[start:end]
        if not piece.strip():
            return []
        if found := find_json(piece):
            left, right = start + found[0], start + found[1]
            table = Block("data", left, right, self.glossary.explain(render_data(found[2])))
            return [*self._words(text, start, left, "plain"), table, *self._words(text, right, end, "plain")]
        if piece.lstrip().startswith("diff --git "):
            return [Block("diff", start, end, _diff(piece.split("\n")))]
        if not prose or is_bare_code(piece):
            return self._words(text, start, end, "code" if prose or "\n" in piece.strip() else "plain")
        html = render_markdown(piece)
        return (
            [Block("prose", start, end, self.glossary.explain(html))]
            if html
            else self._words(text, start, end, "plain")
        )

    def _words(self, text: str, start: int, end: int, style: str) -> list[Block]:
        piece = text[start:end].strip("\n")
        html = marked(piece) if style == "code" else self.glossary.explain(marked(piece))
        return [Block(style, start, end, html)] if piece.strip() else []

    def _bodies(self, action: Action, start: int, end: int) -> list[Block]:
        blocks = []
        for style, content in action.body:
            if style == "document":
                html = render_markdown(content)
                blocks.append(Block(style if html else "plain", start, end, html or marked(content)))
            else:
                blocks.append(
                    Block(style, start, end, {"data": render_data, "diff": _diff, "code": marked}[style](content))
                )
        return blocks


def _imitates_speaker(text: str) -> bool:
    return bool(SPEAKER_TAG.search(text) or SPEAKER_LINE.search(f"\n{text}"))


def _with_marks(blocks: list[Block], text: str, marks: Sequence[Mark]) -> list[Block]:
    """A mark in a fold, or in what the plain words replaced, follows as a short piece of the exact text."""
    drawn, unplaced = overlay([block.html for block in blocks], text, marks)
    blocks = [replace(block, html=html) for block, html in zip(blocks, drawn, strict=True)]
    for start, end in dict.fromkeys((mark.start, mark.end) for mark in unplaced):
        left, right = max(0, start - AROUND_AN_EXCERPT), min(len(text), end + AROUND_AN_EXCERPT)
        same = [mark for mark in unplaced if (mark.start, mark.end) == (start, end)]
        blocks.append(Block("excerpt", left, right, highlighted(text, left, right, same)))
    return blocks


def _reads_a_document(passage: Passage) -> bool:
    files = describe_call(passage.call).files if passage.call else []
    return (
        len(files) == 1 and files[0][0] == "opened" and files[0][1].lower().endswith((".md", ".docx", ".pdf", ".doc"))
    )


def _diff(lines: list[str]) -> SafeString:
    tags = {"+": "ins", "-": "del"}
    rows = (
        (tags.get(line[:1], "span") if not line.startswith(FILE_HEADERS) else "span", marked(line)) for line in lines
    )
    return format_html_join("", "<{0}>{1}\n</{0}>", rows)


def _image(image: Image, exact: bool) -> list[Block]:
    """Only plain pictures are drawn, going by their bytes: an SVG can carry script, and an address is never fetched."""
    try:
        content = base64.b64decode(image.data) if len(image.data) <= LARGEST_IMAGE else b""
    except (binascii.Error, ValueError):
        content = b""
    kind = next((kind for magic, kind in IMAGE_TYPES.items() if content.startswith(magic)), None)
    if kind:
        source = f"data:image/{kind};base64,{base64.b64encode(content).decode()}"
        return [Block("image", 0, 0, format_html('<img src="{}" alt="An image in the transcript">', source))]
    if not image.data:
        why = f"The picture is not in the record, which only refers to it: {image.reference[:2000] or '(no address)'}"
    elif content:
        why = f"It is not a plain picture, so it is not drawn. It begins:\n{content[:2000].decode(errors='replace')}"
    else:
        why = "It is too large to draw, or damaged."
    return [Block("plain", 0, 0, marked(why, exact))]
