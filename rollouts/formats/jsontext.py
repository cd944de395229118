"""JSON as it is really written: lines, arrays or indented objects, with bare NaN, lone surrogates and stray bytes."""

import contextlib
import io
import itertools
import json
import os
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import IO, Any

import msgspec

from rollouts.formats import limits
from rollouts.formats.record import Unreadable
from rollouts.formats.source import File

HEAD = limits.MB
SPACE = re.compile(r"[\s\ufeff\x1e]*")
# Against one value a line: an array of objects, or an object whose members start on a new line.
DOCUMENT = re.compile(r'\s*(\[\s*[{\]]|\{[^\n]*\n\s*"[^\n"]*"\s*:)')
STRAY_BYTE = re.compile("[\udc80-\udcff]")
REAL_NON_ASCII = re.compile("[^\x00-\x7f\udc80-\udcff]")
SURROGATE_ESCAPE = re.compile(r"\\u[dD][89a-fA-F]")
CUT_OFF = "The file ends in the middle of this rollout. If it is still being written, import it again later."
WINDOWS_1252 = "Some text is not UTF-8, and was read as Windows-1252. If accents look wrong, save the file as UTF-8."

_fast = msgspec.json.Decoder().decode
_tolerant = json.JSONDecoder(strict=False)


def decode(text: str | bytes, file: File | None = None) -> Any:
    try:
        return _fast(text)
    except (ValueError, RecursionError):
        pass
    if isinstance(text, bytes):
        text = text.decode(errors="surrogateescape")
    text = text.lstrip("\ufeff\x1e")
    try:
        value = _tolerant.decode(text)
        if STRAY_BYTE.search(text):
            value = _tolerant.decode(_as_windows_1252(text, file))
        return _without_surrogates(value) if SURROGATE_ESCAPE.search(text) else value
    except json.JSONDecodeError as error:
        raise Unreadable(_invalid(error, error.pos + 1)) from error
    except RecursionError as error:
        raise Unreadable(limits.TOO_DEEP) from error
    except Unreadable:
        raise
    except ValueError as error:
        raise Unreadable("This holds a number with too many digits.") from error


def _invalid(error: json.JSONDecodeError, column: int) -> str:
    if error.doc.startswith(("#", "//", "/*", "```"), error.pos):
        return "This is a comment or a code fence, which JSON does not allow."
    if error.doc.startswith(("}", "]"), error.pos) and error.doc[: error.pos].rstrip().endswith(","):
        return f"This is not valid JSON: remove the comma before the bracket at column {column}."
    if error.doc.startswith(("'", "“"), error.pos):
        return f"This is not valid JSON: text needs plain double quotes at column {column}."
    cause = error.msg.removesuffix(" at").removesuffix(" starting")
    return f"This is not valid JSON: {cause[0].lower()}{cause[1:]} at column {column}."


def _as_windows_1252(text: str, file: File | None) -> str:
    if not REAL_NON_ASCII.search(text):
        with contextlib.suppress(UnicodeDecodeError):
            text = text.encode(errors="surrogateescape").decode("cp1252")
            if file:
                file.source.report.warn(WINDOWS_1252)
            return text
    raise Unreadable("This holds bytes that are not UTF-8. Save the file as UTF-8.")


def _without_surrogates(value: Any) -> Any:
    """Half a pair cannot be stored, so it is spelled out as the escape that it was."""
    if isinstance(value, str):
        return value.encode(errors="backslashreplace").decode()
    if isinstance(value, list):
        return [_without_surrogates(item) for item in value]
    if isinstance(value, dict):
        return {_without_surrogates(key): _without_surrogates(item) for key, item in value.items()}
    return value


class Cursor:
    """Steps through a document of any size, holding one value at a time. Streaming parsers refuse bare NaN."""

    def __init__(self, stream: IO[str], file: File | None = None) -> None:
        self.stream = stream
        self.file = file
        self.buffer = ""
        self.at = 0
        self.line = 1

    def peek(self) -> str:
        """The next character that is not white space, or nothing at the end."""
        while True:
            self._advance(SPACE.match(self.buffer, self.at).end())  # type: ignore[union-attr]
            if self.at < len(self.buffer) or not self._fill():
                return self.buffer[self.at : self.at + 1]

    def value(self) -> Any:
        self.peek()
        while True:
            try:
                value, end = _tolerant.raw_decode(self.buffer, self.at)
            except json.JSONDecodeError as error:
                if error.pos < len(self.buffer) - 16 and not error.msg.startswith("Unterminated"):
                    line = self.line + self.buffer.count("\n", self.at, error.pos)
                    raise Unreadable(f"{_invalid(error, error.colno)} Nothing after it was read.", line) from error
                if not self._fill():
                    raise Unreadable(CUT_OFF, self.line) from error
            except (RecursionError, ValueError) as error:
                raise Unreadable("This is too deep or too long to read, as is all after it.", self.line) from error
            else:
                # A number at the buffer's edge may go on in the next piece.
                if end < len(self.buffer) - 16 or not isinstance(value, int | float) or not self._fill():
                    break
        text = self.buffer[self.at : end]
        self._advance(end)
        odd = SURROGATE_ESCAPE.search(text) or (not text.isascii() and STRAY_BYTE.search(text))
        return decode(text, self.file) if odd else value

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
        more = self.stream.read(max(HEAD, held))
        if more:
            self.buffer, self.at = self.buffer[self.at :] + more, 0
        if self.file:
            _note_progress(self.file, self.stream)
        return bool(more)


def rows(file: File) -> Iterator[tuple[int, Any]]:
    """Each row with its line. A row that is not JSON comes as an `Unreadable`, so that it keeps its place."""
    with file.text() as stream:
        is_document = DOCUMENT.match(stream.read(HEAD))
    with file.text() as stream:
        if not is_document:
            yield from _lines(stream, file)
            return
        cursor = Cursor(stream, file)
        while first := cursor.peek():
            if first == "[":
                yield from cursor.items()
            else:
                yield cursor.line, cursor.value()


def _lines(stream: IO[str], file: File) -> Iterator[tuple[int, Any]]:
    for number in itertools.count(1):
        line = stream.readline(limits.ROLLOUT_BYTES)
        if not line:
            return
        if number % 100 == 0:
            _note_progress(file, stream)
        if len(line) == limits.ROLLOUT_BYTES:
            while line and not line.endswith("\n"):
                line = stream.readline(HEAD)
            yield number, Unreadable(limits.TOO_LARGE)
        elif line[0] == "{" or line.strip(" \t\n\xa0\ufeff\x1a"):
            try:
                value = decode(line, file)
            except Unreadable as error:
                cut = not line.endswith(("\n", "}")) and line[0] == "{"
                value = Unreadable(CUT_OFF) if cut else error
            yield number, value


def _note_progress(file: File, stream: IO[str]) -> None:
    file.progress = min(1, os.lseek(stream.fileno(), 0, os.SEEK_CUR) / max(1, file.size))


@lru_cache(maxsize=1)  # Every format asks about one file before the next file comes up.
def first_objects(file: File) -> list[dict[str, Any]]:
    """For detection: the objects that the file starts with, as far as they can be read, with lower-case keys."""
    with file.text() as stream:
        head = stream.read(HEAD)
    starts = [head.lstrip().removeprefix("[")] if DOCUMENT.match(head) else head.split("\n")[:200]
    found: list[dict[str, Any]] = []
    for start in starts:
        cursor = Cursor(io.StringIO(start))
        while cursor.peek() == "{" and len(found) < 20:
            members: dict[str, Any] = {}
            found.append(members)
            try:
                for key in cursor.keys():  # noqa: SIM118
                    members[key.strip().lower()] = None
                    members[key.strip().lower()] = cursor.value()
                cursor.expect(",")
            except Unreadable:
                break
    return found
