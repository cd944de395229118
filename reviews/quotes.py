"""Quotes: stretches of a transcript, cited against a clause of the scope. Their text is always the transcript's own."""

import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass

from django.core.exceptions import ValidationError
from django.utils.safestring import SafeString

from rollouts.viewer.passages import Passage, Section
from rollouts.viewer.places import Place, locate
from rollouts.viewer.text import Mark, marked

LONGEST_QUOTE = 2_000
MOST_QUOTES = 40
LONGEST_BLOCK = 110_000  # Of the viewer's, in which a selection can lie.
MOST_REPEATS = 300
DAMAGED = "A quote is damaged. Select its words again."
NOT_THERE = "Those words are not in the transcript. Quote them exactly, from one message."


@dataclass(frozen=True)
class Quote:
    clause: str
    turn: str
    address: str
    start: int  # In code points, as is `end`.
    end: int
    text: str

    @classmethod
    def of(cls, passage: Passage, start: int, end: int, clause: str) -> "Quote":
        return cls(clause, passage.turn, passage.address, start, end, passage.text[start:end])

    @classmethod
    def from_token(cls, token: str) -> "Quote":
        try:
            quote = cls(**json.loads(token))
        except (ValueError, TypeError, RecursionError) as error:
            raise ValidationError(DAMAGED) from error
        if [type(value) for value in vars(quote).values()] != [str, str, str, int, int, str]:
            raise ValidationError(DAMAGED)
        return quote

    @property
    def token(self) -> str:
        """For a form field. All ASCII, since a browser rewrites the line ends in what it sends."""
        return json.dumps(asdict(self))

    @property
    def place(self) -> Place:
        return Place(self.turn, self.address, self.start, self.end)

    @property
    def html(self) -> SafeString:
        return marked(self.text)

    def is_in(self, root: Section) -> bool:
        passage = root.passage(self.address)
        return (
            passage is not None
            and 0 <= self.start < self.end <= min(len(passage.text), self.start + LONGEST_QUOTE)
            and self == Quote.of(passage, self.start, self.end, self.clause)
        )


def quote_selection(passage: Passage, selection: str, clause: str, near: int = 0, earlier: int = 0) -> Quote:
    """`earlier` counts how often the same words stand between `near` and the selection.

    No selection means the action that starts at `near`: the page words it, so its words are not the transcript's.
    """
    if not selection.strip():
        rest = passage.text[near : near + LONGEST_QUOTE].rstrip()
        span = (near, near + len(rest)) if rest else None
    else:
        span = _occurrence(passage.text, selection, near, earlier) or _cells(passage.text, selection, near)
    if span is None:
        raise ValidationError(NOT_THERE)
    if span[1] - span[0] > LONGEST_QUOTE:
        raise ValidationError(f"Quote at most {LONGEST_QUOTE:,} characters: the words that matter most.")
    return Quote.of(passage, *span, clause)


def _after(text: str, words: str, position: int) -> tuple[int, int] | None:
    found = locate(text[position : position + LONGEST_BLOCK], words)
    return found and (position + found[0], position + found[1])


def _occurrence(text: str, selection: str, near: int, earlier: int) -> tuple[int, int] | None:
    span = _after(text, selection, near)
    for _ in range(min(earlier, MOST_REPEATS)):
        if not span or not (following := _after(text, selection, span[1])):
            break
        span = following
    return span or locate(text, selection, near)


def _cells(text: str, selection: str, near: int) -> tuple[int, int] | None:
    """A table's row leaves out the names that stand between its values in the source, so each is found in turn."""
    cells = [cell for cell in selection.split("\n") if cell.strip()]
    if not 1 < len(cells) <= MOST_REPEATS:
        return None
    best, position = None, near
    for _ in range(MOST_REPEATS // len(cells)):  # Its first value may begin earlier rows too.
        spans = [(position, position)]
        for cell in cells:
            if not (found := _after(text, cell, spans[-1][1])):
                return best
            spans.append(found)
        if best is None or spans[-1][1] - spans[1][0] < best[1] - best[0]:
            best = (spans[1][0], spans[-1][1])
        position = spans[1][1]
    return best


def quote_pasted(root: Section, pasted: str, clause: str) -> list[Quote]:
    """The whole text if one passage holds it, or else each of its paragraphs. The AI's own words are tried first."""
    passages = sorted(root.passages(), key=lambda passage: passage.role != "assistant")

    def holder(words: str) -> Passage | None:
        exact = next((passage for passage in passages if words in passage.text), None)
        return exact or next((passage for passage in passages if locate(passage.text, words)), None)

    if whole := holder(pasted):
        return [quote_selection(whole, pasted, clause)]
    paragraphs, quotes = re.split(r"\s*\n\s*\n\s*", pasted), []
    for words in paragraphs:
        if not 1 < len(paragraphs) <= MOST_QUOTES or not (passage := holder(words)):
            raise ValidationError(NOT_THERE)
        quotes.append(quote_selection(passage, words, clause))
    return quotes


def readable(tokens: Sequence[str]) -> list[Quote]:
    """For showing a draft, which nothing has checked: a damaged token is left out."""
    quotes = []
    for token in tokens:
        try:
            quotes.append(Quote.from_token(token))
        except ValidationError:
            continue
    return list(dict.fromkeys(quotes))


def marks_of(quotes: Iterable[Quote], by: str) -> list[Mark]:
    return [Mark(quote.address, quote.start, quote.end, f"{by}: {quote.clause}") for quote in quotes]
