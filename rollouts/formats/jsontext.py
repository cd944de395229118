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

from rollouts.formats import charsets, limits, spelling
from rollouts.formats.charsets import REAL_NON_ASCII, STRAY_BYTE, WINDOWS_1252
from rollouts.formats.record import Unreadable
from rollouts.formats.source import File

HEAD = limits.MB
# Besides white space: the marks of joined files, record separators, and the zeros that a crash leaves behind.
SPACE = re.compile(r"[\s\ufeff\x1a\x1e\0]*")
REMARKS = re.compile(r"(?:\s*+(?:#|//|```)[^\n]*+\n)*+")
# Against one value a line: an array of objects, or an object whose members start on a new line.
DOCUMENT = re.compile(r'\s*(\[\s*[{\]]|\{[^\n]*\n\s*"[^\n"]*"\s*:)')
SURROGATE_ESCAPE = re.compile(r"\\u[dD][89a-fA-F]")
HALF_A_TOKEN = re.compile(r"\.|[eE][+-]?|\\?u[0-9a-fA-F]{0,4}")  # What is left of a number or an escape.
WORDS = ("true", "false", "null", "NaN", "Infinity", "-Infinity")
CUT_OFF = "The file ends in the middle of this rollout. If it is still being written, import it again later."
LONG_NUMBER = "This holds a number with too many digits."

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
            text = _without_stray_bytes(text, file)
            value = _tolerant.decode(text)
        return _without_surrogates(value) if SURROGATE_ESCAPE.search(text) else value
    except json.JSONDecodeError as error:
        raise Unreadable(_invalid(error, error.pos + 1)) from error
    except RecursionError as error:
        raise Unreadable(limits.TOO_DEEP) from error
    except Unreadable:
        raise
    except ValueError as error:
        raise Unreadable(LONG_NUMBER) from error


def _invalid(error: json.JSONDecodeError, column: int) -> str:
    if error.doc.startswith(("#", "//", "/*"), error.pos):
        return "This is a comment, which JSON does not allow."
    if error.doc.startswith(("}", "]"), error.pos) and error.doc[: error.pos].rstrip().endswith(","):
        return f"This is not valid JSON: remove the comma before the bracket at column {column}."
    if error.doc.startswith(("'", "“"), error.pos):
        return f"This is not valid JSON: text needs plain double quotes at column {column}."
    if error.doc.startswith(("None", "True", "False", "nan", "inf"), error.pos):
        return f"This is Python's spelling, not JSON's, at column {column}. Write the file with json.dumps."
    if error.msg == "Extra data":
        return f"This is not valid JSON: there is more after the value's end, at column {column}."
    cause = error.msg.removesuffix(" at").removesuffix(" starting")
    return f"This is not valid JSON: {cause[0].lower()}{cause[1:]} at column {column}."


def _is_cut_off(error: json.JSONDecodeError) -> bool:
    """Whether more text could mend an error at the very end. None can mend `1,]` or `None}`."""
    if error.msg.startswith("Unterminated"):
        return True
    rest = error.doc[error.pos :].rstrip(" \t\r\n\0\x1a\ufffd")
    return bool(HALF_A_TOKEN.fullmatch(rest)) or any(word.startswith(rest) for word in WORDS)


def _without_stray_bytes(text: str, file: File | None) -> str:
    with contextlib.suppress(UnicodeDecodeError):  # Half a surrogate pair, written as if it were a character.
        return (
            text.encode(errors="surrogateescape")
            .decode(errors="surrogatepass")
            .encode(errors="backslashreplace")
            .decode()
        )
    if not REAL_NON_ASCII.search(text):
        with contextlib.suppress(UnicodeDecodeError):
            text = text.encode(errors="surrogateescape").decode("cp1252")
            if file:
                file.source.report.warn(WINDOWS_1252)
            return text
    raise Unreadable(charsets.NOT_UTF_8)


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
                value, end = _tolerant.raw_decode(self.buffer, self.at)
            except json.JSONDecodeError as error:
                may_go_on = error.pos >= len(self.buffer) - 16 or error.msg.startswith("Unterminated")
                if may_go_on and self._fill():
                    continue
                if may_go_on and _is_cut_off(error):
                    raise Unreadable(CUT_OFF, self.line) from error
                line = self.line + self.buffer.count("\n", self.at, error.pos)
                raise Unreadable(f"{_invalid(error, error.colno)} Nothing after it was read.", line) from error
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
            _note_progress(self.file, self.stream)
        return bool(more)


def rows(file: File) -> Iterator[tuple[int, Any]]:
    """Each row with its line. A row that is not JSON comes as an `Unreadable`, so that it keeps its place."""
    with file.text() as stream:
        is_document = _document_start(stream.read(HEAD)) is not None
    for line, row in _values(file) if is_document else _lines(file):
        yield line, spelling.row(row)
        del row  # Here and at each later stage: a huge rollout must not be held while the next is read.


@contextlib.contextmanager
def document(file: File) -> Iterator[Cursor]:
    """A cursor at the file's first value."""
    with file.text() as stream:
        cursor = Cursor(stream, file)
        cursor.peek()
        cursor.skip(REMARKS)
        yield cursor


def _document_start(head: str) -> int | None:
    """Where an array or an indented object starts, below any comments or code fence. None for one value a line."""
    start = REMARKS.match(head).end()  # type: ignore[union-attr]
    if not DOCUMENT.match(head, start):
        return None
    # A first line that is whole shows a file of lines, whatever the second one looks like.
    first = head[start:].lstrip().partition("\n")[0]
    return None if first.startswith("{") and _is_object(first) else start


def _is_object(line: str) -> bool:
    with contextlib.suppress(Unreadable):
        return isinstance(decode(line), dict)
    return False


def _values(file: File) -> Iterator[tuple[int, Any]]:
    with document(file) as cursor:
        while first := cursor.peek():
            if first == "[":
                yield from cursor.items()
            elif first in ",`":  # Between objects, or the end of a code fence.
                cursor.expect(first)
            else:
                yield cursor.line, cursor.value()


def _lines(file: File) -> Iterator[tuple[int, Any]]:
    """UTF-8 goes to the parser as bytes, which is faster than text and takes as little as a quarter of the memory."""
    with file.location.open("rb") as raw:
        as_text = charsets.wide(file.magic) or re.search(rb"\r[^\r\n]", raw.read(HEAD))
    stream: IO[Any]
    with file.text() if as_text else file.location.open("rb", buffering=limits.MB) as stream:
        ending: Any = "\n" if as_text else b"\n"
        for number in itertools.count(1):
            line: Any = stream.readline(limits.ROLLOUT_BYTES)
            if not line:
                return
            if number % 100 == 0:
                _note_progress(file, stream)
            if len(line) == limits.ROLLOUT_BYTES:
                while line and not line.endswith(ending):
                    line = stream.readline(HEAD)
                yield number, Unreadable(limits.TOO_LARGE)
                continue
            try:
                found = [_fast(line)]
            except (ValueError, RecursionError):
                found = _odd_line(line if as_text else line.decode(errors="surrogateescape"), file)
            del line
            while found:
                yield number, found.pop(0)


def _odd_line(line: str, file: File) -> list[Any]:
    """No value, one, or several: two files that were joined, the first without its last line ending."""
    text = line[SPACE.match(line).end() :].rstrip(" \t\r\n\0\x1a\xa0")  # type: ignore[union-attr]
    if not text or re.fullmatch(r"```\w*", text):
        return []
    try:
        return [decode(text, file)]
    except Unreadable as error:
        cursor, found = Cursor(io.StringIO(text)), []
        try:
            while cursor.peek() == "{":
                found.append(cursor.value())
                if cursor.peek() == ",":
                    cursor.expect(",")
        except Unreadable as inner:
            return [Unreadable(CUT_OFF) if str(inner) == CUT_OFF and not line.endswith("\n") else error]
        return [error] if cursor.peek() or STRAY_BYTE.search(text) else found


def _note_progress(file: File, stream: IO[Any]) -> None:
    file.progress = min(1, os.lseek(stream.fileno(), 0, os.SEEK_CUR) / max(1, file.size))


@lru_cache(maxsize=1)  # Every format asks about one file before the next file comes up.
def first_objects(file: File) -> list[dict[str, Any]]:
    """For detection: the objects that the file starts with, as far as they can be read, with lower-case keys."""
    with file.text() as stream:
        head = stream.read(HEAD)
    start = _document_start(head)
    found: list[dict[str, Any]] = []
    for text in head.split("\n", 200)[:200] if start is None else [head[start:].lstrip().removeprefix("[")]:
        cursor = Cursor(io.StringIO(text))
        try:
            while cursor.peek() == "{" and len(found) < 20:
                found.append({})
                for key in cursor.keys():  # noqa: SIM118
                    found[-1][key] = None
                    found[-1][key] = cursor.value()
                if cursor.peek() == ",":
                    cursor.expect(",")
        except Unreadable as error:
            if len(found) == 1 and len(head) == HEAD and str(error) == CUT_OFF:
                found[0] |= _long_object(file)
    return [{key.strip().lower(): value for key, value in spelling.row(each).items()} for each in found]


def _long_object(file: File) -> dict[str, Any]:
    """The keys that tell a format can come after megabytes of messages. Of a long list, only the start is kept."""
    members: dict[str, Any] = {}
    with document(file) as cursor, contextlib.suppress(Unreadable):
        cursor.file = None  # A look is not progress, and warns of nothing.
        if cursor.peek() == "[":
            cursor.expect("[")
        for key in cursor.keys():  # noqa: SIM118
            if cursor.peek() != "[":
                members[key] = cursor.value()
                continue
            members[key], began = [], cursor.taken
            for _, item in cursor.items():
                if not members[key] or cursor.taken == began:
                    members[key].append(item)
                if cursor.taken > limits.ROLLOUT_BYTES:
                    return members
    return members
