"""The rows of a JSON file as it is really written: lines, an array or indented objects."""

import contextlib
import io
import itertools
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import IO, Any

from rollouts.formats import charsets, limits, spelling
from rollouts.formats.charsets import STRAY_BYTE
from rollouts.formats.jsoncursor import CUT_OFF, HEAD, SPACE, Cursor, note_progress
from rollouts.formats.jsontext import decode, decode_strictly
from rollouts.formats.record import Unreadable
from rollouts.formats.source import File

REMARKS = re.compile(r"(?:\s*+(?:#|//|```)[^\n]*+\n)*+")
# Against one value a line: an array of objects, or an object whose members start on a new line.
DOCUMENT = re.compile(r'\s*(\[\s*[{\]]|\{[^\n]*\n\s*"[^\n"]*"\s*:)')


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
                note_progress(file, stream)
            if len(line) == limits.ROLLOUT_BYTES:
                while line and not line.endswith(ending):
                    line = stream.readline(HEAD)
                yield number, Unreadable(limits.TOO_LARGE)
                continue
            try:
                found = [decode_strictly(line)]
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
