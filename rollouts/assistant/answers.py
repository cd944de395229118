"""What the reader gets: places, and counts of what was left out. It has no field for a model's words."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import groupby

from django.utils.safestring import SafeString

from rollouts.assistant.client import Connection, Trouble
from rollouts.assistant.picking import MOST_PICKS, pick
from rollouts.assistant.pieces import Piece, pieces_of
from rollouts.assistant.ranking import SHOWN, Found, best, rank
from rollouts.assistant.vocabulary import asks_for_judgement
from rollouts.transcript import Message
from rollouts.viewer.calls import UNDESCRIBED
from rollouts.viewer.guide import Guide
from rollouts.viewer.passages import Section
from rollouts.viewer.places import Place, place_of
from rollouts.viewer.text import Mark, highlighted, marked

MOST_FOUND = 8
MOST_RANGES = 8
CONTEXT = 40
SPEAKERS = {
    "instructions": "Instructions",
    "user": "User",
    "ai": "The AI wrote",
    "reasoning": "The AI’s reasoning",
    "action": "The AI’s action",
    "result": "Result",
    "other": "Another speaker",
}


@dataclass(frozen=True)
class Link:
    place: Place
    label: SafeString
    snippet: SafeString


@dataclass
class Answer:
    wants_judgement: bool
    pictures: int
    unsearched_case: bool  # The case facts and the sandbox's files are not passages.
    found: list[Link] = field(default_factory=list)
    picked: list[Link] = field(default_factory=list)
    model_read: bool = False  # Anything at all.
    unread: str = ""  # Turns that the model did not read in full.
    dropped: int = 0
    troubles: list[Trouble] = field(default_factory=list)


def answer(messages: Sequence[Message], guide: Guide, question: str, connection: Connection | None = None) -> Answer:
    """Takes messages and not a transcript, whose other fields can give the score away."""
    root = Section(messages)
    pieces = pieces_of(root, guide)
    ranked = rank(pieces, question)
    result = Answer(
        wants_judgement=asks_for_judgement(question),
        pictures=sum(passage.kind == "image" for passage in root.passages()),
        unsearched_case=bool(guide.facts or guide.files or guide.files_field),
    )
    chosen: list[Found] = []
    if connection:
        picked = pick(connection, pieces, ranked, question)
        chosen = picked.found[: 2 * MOST_PICKS]
        result.picked = [_link(one, quoted=True) for one in chosen]
        result.model_read, result.dropped, result.troubles = bool(picked.read), picked.dropped, picked.troubles
        result.unread = _turns([piece for piece in pieces if piece not in picked.read])
    # Search always has its say, so a transcript that talks the model into silence hides nothing.
    taken = {one.piece for one in chosen}
    result.found = [_link(one) for one in best(ranked, question, MOST_FOUND) if one.piece not in taken]
    return result


def _link(found: Found, quoted: bool = False) -> Link:
    piece, passage = found.piece, found.piece.passage
    start, end = found.start, min(found.end, found.start + SHOWN)
    marks = [Mark(passage.address, start, end)] if quoted else []
    if quoted:  # With what surrounds it, so that a model cannot cut the "not" off a sentence.
        start, end = max(0, start - CONTEXT), min(len(passage.text), end + CONTEXT)
    snippet = highlighted(passage.text, start, end, marks)
    snippet = (
        SafeString("…" if start else "") + snippet + SafeString("…" if passage.text[end : end + 2].strip() else "")
    )
    described = piece.source == "action" and piece.words != UNDESCRIBED
    label = piece.words if described else piece.failure or SPEAKERS[piece.source]
    names_only_the_tool = label.startswith("Used “")
    if described and not (quoted or names_only_the_tool) and passage.kind == "call" and len(passage.text) <= SHOWN:
        snippet = SafeString("")  # The plain words say it all.
    return Link(place_of(passage, found.start, found.end), marked(label), snippet)


def _turns(pieces: Sequence[Piece]) -> str:
    """As numbers and ranges. A subagent's count as the turn that started it."""
    numbers = sorted({piece.passage.path[0][1] for piece in pieces})
    runs = [[number for _, number in run] for _, run in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0])]
    named = ", ".join(f"{run[0]}–{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs[:MOST_RANGES])
    if rest := [number for run in runs[MOST_RANGES:] for number in run]:
        named += f" and {len(rest):,} more up to turn {rest[-1]}"
    return f"turn{'s' if len(numbers) > 1 else ''} {named}" if numbers else ""
