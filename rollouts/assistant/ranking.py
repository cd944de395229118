"""Ranked search with no model: BM25 over each piece's text and its plain words.

One question is asked of one transcript, so scanning for its few stems is quicker than building an index.
"""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import takewhile

from rollouts.assistant.pieces import Piece
from rollouts.assistant.vocabulary import SPACELESS, WORD, Question, parse, stem

K1, B = 1.2, 0.5
PLAIN_WORDS, WORDS_OF_ITS_CALL = 2.0, 0.3  # Against 1 for a word of the text.
MOST_COUNTED, MOST_TRIED = 3, 12  # Of one stem in one piece. BM25 gives little for more.
LONGEST_WORD = 40
SHOWN = 160
ORDER_WEIGHT = 0.5


@dataclass(frozen=True)
class Found:
    piece: Piece
    start: int  # In the passage.
    end: int


def rank(pieces: Sequence[Piece], question: str) -> list[Piece]:
    """Those that match at all, best first."""
    asked = parse(question)
    stems = _beginnings(asked)

    @cache
    def count_label(text: str) -> Counter[str]:
        return Counter(one for one, _, _ in _occurrences(text, stems))

    counts: dict[Piece, dict[str, float]] = {}
    for piece in pieces:
        count: dict[str, float] = {}
        for one, _, _ in _occurrences(piece.text, stems):
            count[one] = count.get(one, 0) + 1
        weight = PLAIN_WORDS if piece.source == "action" else WORDS_OF_ITS_CALL
        # Its call's words only lift a result that matches anyway: the call itself is listed.
        words = piece.words if count or piece.failure or piece.source == "action" else ""
        for label, worth in ((words, weight), (piece.failure, PLAIN_WORDS)) if piece.start == 0 else ():
            for one in count_label(label):
                count[one] = count.get(one, 0) + worth
        if count:
            counts[piece] = count
    # A task seldom calls itself one, so a question about it also gets the prompt.
    prompt = takewhile(lambda piece: asked.about_task and piece.source in ("instructions", "user"), pieces)
    openings = [piece for piece in prompt if piece.start == 0][::-1]
    if not counts:
        return openings

    holding = Counter(one for count in counts.values() for one in count)
    rarity = {one: math.log(1 + (len(pieces) - n + 0.5) / (n + 0.5)) for one, n in holding.items()}
    usual = sum(piece.end - piece.start for piece in pieces) / len(pieces)
    # A rare synonym must not outweigh the reader's own word.
    worths = [
        {one: fit * min(rarity[one], rarity.get(max(term, key=term.__getitem__), math.inf)) for one, fit in found}
        for term in asked.terms
        if (found := [(one, fit) for one, fit in term.items() if one in rarity])
    ]

    def score(piece: Piece) -> float:
        norm = K1 * (1 - B + B * (piece.end - piece.start) / usual)
        count = counts[piece].items()
        total = sum(max(worth.get(one, 0) * n / (n + norm) for one, n in count) for worth in worths)
        lean = 1 + ORDER_WEIGHT * asked.order * (piece.position / len(pieces) - 0.5)
        return total * asked.sources.get(piece.source, 0.8) * lean

    ranked = sorted(counts, key=score, reverse=True)
    return list(dict.fromkeys([*ranked[:2], *openings[:2], *ranked]))


def best(ranked: Sequence[Piece], question: str, most: int) -> list[Found]:
    """One place in a passage before a second in any, so that a long output cannot fill the list."""
    firsts: dict[str, Piece] = {}
    for piece in ranked:
        firsts.setdefault(piece.passage.address, piece)
        if len(firsts) == most:
            break
    chosen = dict.fromkeys([*firsts.values(), *ranked[:most]])
    asked = parse(question)
    return [_place_in(piece, asked) for piece in list(chosen)[:most]]


def _place_in(piece: Piece, asked: Question) -> Found:
    """The stretch of a line that has most of the question's words."""
    text = piece.text
    if len(text) <= SHOWN:
        return Found(piece, piece.start, piece.start + len(text.rstrip()))
    hits = sorted(_occurrences(text, _beginnings(asked)), key=lambda hit: hit[1])

    def cover(at: int) -> float:
        near = {one for one, start, _ in hits if at <= start < at + SHOWN // 2}
        return sum(max(term.get(one, 0) for one in near) for term in asked.terms)

    at = max((start for _, start, _ in hits), key=cover, default=len(text) - len(text.lstrip()))
    earliest = max(0, at - SHOWN // 3)
    start = max(text.rfind("\n", earliest, at) + 1, text.rfind(". ", earliest, at) + 1)
    start = start or (earliest and (text.find(" ", earliest, at) + 1 or at))
    end = text.find("\n", at, start + SHOWN)
    if end < 0:
        end = len(text) if len(text) <= start + SHOWN else text.rfind(" ", at + LONGEST_WORD, start + SHOWN)
    start += text[start : start + 1] == " "
    return Found(piece, piece.start + start, piece.start + (end if end > start else min(len(text), start + SHOWN)))


def _beginnings(asked: Question) -> dict[str, str]:
    """How every word with that stem begins: "copi" is the stem of "copy"."""
    return {one: one[:-1] if len(one) > 2 and one[-1] in "ie" else one for term in asked.terms for one in term}


def _occurrences(text: str, stems: dict[str, str]) -> Iterator[tuple[str, int, int]]:
    lowered = text.replace("İ", "I").lower()  # The one letter whose lower case is longer, which would shift offsets.
    for one, beginning in stems.items():
        if beginning not in lowered:
            continue
        at, counted = -1, 0
        for _ in range(MOST_TRIED):
            if counted == MOST_COUNTED or (at := lowered.find(beginning, at + 1)) < 0:
                break
            if not one.isascii() and SPACELESS.match(one):
                end = at + len(one)
            elif _starts_word(text, at) and (word := WORD.match(text, at, at + LONGEST_WORD)) and stem(word[0]) == one:
                end = word.end()
            else:
                continue
            counted += 1
            yield one, at, end


def _starts_word(text: str, at: int) -> bool:
    """Also inside snake_case and camelCase."""
    before, first = text[at - 1 : at] if at else "", text[at]
    if first.isdigit():
        return not before.isdigit()
    return not before.isalpha() or (before.islower() and first.isupper()) or bool(SPACELESS.match(before))
