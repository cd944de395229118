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
            raise ValidationError("A quote is damaged. Select its words again.") from error
        if [type(value) for value in vars(quote).values()] != [str, str, str, int, int, str]:
            raise ValidationError("A quote is damaged. Select its words again.")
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
    """`earlier` counts how often the same words stand between `near` and the selection."""
    span = locate(passage.text, selection, near) if not earlier else None
    position = near
    for _ in range(min(earlier, 1_000) + 1):
        if not (found := locate(passage.text[position:], selection)):
            break
        span = (position + found[0], position + found[1])
        position = span[1]
    span = span or locate(passage.text, selection, near)
    if span is None:
        raise ValidationError(NOT_THERE)
    if span[1] - span[0] > LONGEST_QUOTE:
        raise ValidationError(f"Quote at most {LONGEST_QUOTE:,} characters: the words that matter most.")
    return Quote.of(passage, *span, clause)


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
