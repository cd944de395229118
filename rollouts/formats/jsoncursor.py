"""A JSON document of any size, read one value at a time."""

import json
import os
import re
from collections.abc import Iterator
from typing import IO, Any

from rollouts.formats import limits
from rollouts.formats.charsets import STRAY_BYTE
from rollouts.formats.jsontext import LONG_NUMBER, SURROGATE_ESCAPE, TOLERANT, decode, why_invalid
from rollouts.formats.record import Unreadable
from rollouts.formats.source import File

HEAD = limits.MB
# Besides white space: the marks of joined files, record separators, and the zeros that a crash leaves behind.
SPACE = re.compile(r"[\s\ufeff\x1a\x1e\0]*")
HALF_A_TOKEN = re.compile(r"\.|[eE][+-]?|\\?u[0-9a-fA-F]{0,4}")  # What is left of a number or an escape.
WORDS = ("true", "false", "null", "NaN", "Infinity", "-Infinity")
CUT_OFF = "The file ends in the middle of this rollout. If it is still being written, import it again later."


def _is_cut_off(error: json.JSONDecodeError) -> bool:
    """Whether more text could mend an error at the very end. None can mend `1,]` or `None}`."""
    if error.msg.startswith("Unterminated"):
        return True
    rest = error.doc[error.pos :].rstrip(" \t\r\n\0\x1a\ufffd")
    return bool(HALF_A_TOKEN.fullmatch(rest)) or any(word.startswith(rest) for word in WORDS)


class Cursor:
    """Steps through a document of any size, holding one value at a time. Streaming parsers refuse bare NaN."""

    def __init__(self, stream: IO[str], file: File | None = None) -> None:
        self.stream = stream
        self.file = file
        self.buffer = ""
        self.at = 0
        self.line = 1
        self.taken = 0  # Characters read from the stream.

    def peek(self) -> str:
        """The next character that is not white space, or nothing at the end."""
        while True:
            self.skip(SPACE)
            if self.at < len(self.buffer) or not self._fill():
                return self.buffer[self.at : self.at + 1]

    def skip(self, pattern: re.Pattern[str]) -> None:
        if match := pattern.match(self.buffer, self.at):
            self._advance(match.end())

    def value(self) -> Any:
        self.peek()
        while True:
            try:
                value, end = TOLERANT.raw_decode(self.buffer, self.at)
            except json.JSONDecodeError as error:
                may_go_on = error.pos >= len(self.buffer) - 16 or error.msg.startswith("Unterminated")
                if may_go_on and self._fill():
                    continue
                if may_go_on and _is_cut_off(error):
                    raise Unreadable(CUT_OFF, self.line) from error
                line = self.line + self.buffer.count("\n", self.at, error.pos)
                raise Unreadable(f"{why_invalid(error, error.colno)} Nothing after it was read.", line) from error
            except (RecursionError, ValueError) as error:
                cause = limits.TOO_DEEP if isinstance(error, RecursionError) else LONG_NUMBER
                raise Unreadable(f"{cause} Nothing after it was read.", self.line) from error
            else:
                # A number at the buffer's edge may go on in the next piece.
                if end < len(self.buffer) - 16 or not isinstance(value, int | float) or not self._fill():
                    break
        text = self.buffer[self.at : end]
        self._advance(end)
        odd = SURROGATE_ESCAPE.search(text) or (not text.isascii() and STRAY_BYTE.search(text))
        try:
            return decode(text, self.file) if odd else value
        except Unreadable as error:
            raise Unreadable(f"{error} Nothing after it was read.", self.line) from error

    def items(self) -> Iterator[tuple[int, Any]]:
        """The values of an array, each with the line that it starts on."""
        for _ in self._entries("[", "]"):
            yield self.line, self.value()

    def keys(self) -> Iterator[str]:
        """The keys of an object. The caller must read each one's value before asking for the next."""
        for _ in self._entries("{", "}"):
            key = self.value()
            self.expect(":")
            yield str(key)

    def _entries(self, opening: str, closing: str) -> Iterator[None]:
        self.expect(opening)
        while self.peek() != closing:
            yield
            if self.peek() != closing:
                self.expect(",")
        self.expect(closing)

    def expect(self, character: str) -> None:
        if (found := self.peek()) != character:
            wrong = f"This is not valid JSON: “{character}” is missing. Nothing after it was read."
            raise Unreadable(wrong if found else CUT_OFF, self.line)
        self.at += 1

    def _advance(self, end: int) -> None:
        self.line += self.buffer.count("\n", self.at, end)
        self.at = end

    def _fill(self) -> bool:
        held = len(self.buffer) - self.at
        if held > limits.ROLLOUT_BYTES:
            raise Unreadable(f"{limits.TOO_LARGE} Nothing after it was read.", self.line)
        more = self.stream.read(min(max(HEAD, held), limits.ROLLOUT_BYTES + 1 - held))
        self.taken += len(more)
        if more:
            self.buffer, self.at = self.buffer[self.at :] + more, 0
        if self.file:
            note_progress(self.file, self.stream)
        return bool(more)


def note_progress(file: File, stream: IO[Any]) -> None:
    file.progress = min(1, os.lseek(stream.fileno(), 0, os.SEEK_CUR) / max(1, file.size))
