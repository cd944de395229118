"""Many passages as one searchable text, so that a pattern runs once a rollout and in linear time."""

import string
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from itertools import accumulate
from typing import Any, NamedTuple

import re2

from rollouts.viewer.passages import Passage

Pattern = Any  # RE2 has no types.
BETWEEN = b"\n\0\n"
CONTEXT = 200
LOOKALIKES = {"?": "\1", "\N{RIGHT SINGLE QUOTATION MARK}": "'", "“": '"', "”": '"', "\N{NO-BREAK SPACE}": " "}
FOLDING = bytes.maketrans(
    f"{string.ascii_uppercase}?\1\r\t".encode(), f"{string.ascii_lowercase}\x80?  ".encode("latin-1")
)
ENDS = (b"\n", b". ", b"! ", b"? ")


def pattern(*alternatives: str) -> Pattern:
    """For folded text, so in lower case. One that is given to `Stream.hits` must bound its gaps, to stay linear."""
    options = re2.Options()
    options.encoding, options.log_errors = re2.Options.Encoding.LATIN1, False
    return re2.compile(f"(?m){'|'.join(alternatives)}".encode(), options)


def fold(text: str) -> bytes:
    """Lower case, one byte a character, so that places in it are places in the text."""
    for written, plain in LOOKALIKES.items():
        text = text.replace(written, plain)
    return text.encode("ascii", "replace").translate(FOLDING)


class Piece(NamedTuple):
    passage: Passage
    order: int  # Of the passage, in the whole transcript.
    text: bytes
    offset: int = 0


class Hit(NamedTuple):
    piece: Piece
    start: int  # In the piece.
    end: int

    @property
    def text(self) -> bytes:
        return self.piece.text[self.start : self.end]

    def before(self, *ends: bytes) -> bytes:
        """Back to the start of the line, or to one of `ends`."""
        text = self.piece.text[max(0, self.start - CONTEXT) : self.start]
        for end in ends or (b"\n",):
            text = text.rpartition(end)[2]
        return text

    def after(self, *ends: bytes) -> bytes:
        text = self.piece.text[self.end : self.end + CONTEXT]
        for end in ends or (b"\n",):
            text = text.partition(end)[0]
        return text

    def sentence(self) -> bytes:
        return self.before(*ENDS) + self.text + self.after(*ENDS)


class Stream:
    def __init__(self, pieces: Iterable[Piece]) -> None:
        self.pieces = list(pieces)
        self.text = BETWEEN.join(piece.text for piece in self.pieces)

    def __bool__(self) -> bool:
        return bool(self.pieces)

    def has(self, wanted: Pattern) -> bool:
        return bool(self.text and wanted.search(self.text))

    def first(self, wanted: Pattern) -> Hit | None:
        return next(self.hits(wanted), None)

    def hits(self, wanted: Pattern) -> Iterator[Hit]:
        starts: list[int] = []
        for match in wanted.finditer(self.text) if self.text else ():
            starts = starts or [0, *accumulate(len(piece.text) + len(BETWEEN) for piece in self.pieces)]
            start, end = match.span()
            index = bisect_right(starts, start) - 1
            piece = self.pieces[index]
            if start - starts[index] < len(piece.text):
                yield Hit(piece, start - starts[index], min(end - starts[index], len(piece.text)))
