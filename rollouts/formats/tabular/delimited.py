"""CSV and TSV, with whatever separator and encoding a spreadsheet chose."""

import csv
import io
import itertools
import re
from collections.abc import Collection, Iterator
from typing import IO, Any

from rollouts.formats import charsets, limits
from rollouts.formats.record import Unreadable
from rollouts.formats.source import File
from rollouts.formats.tabular import grid
from rollouts.formats.tabular.table import Rows, Table

SEPARATORS = ",;\t|"
HEAD = limits.MB // 4
BINARY = re.compile("[\x00-\x08\x0e-\x19]")
CUT_OFF = "The file ends in the middle of this row. If it is still being written, import it again later."
STRAY_QUOTE = 'A quote in this row is not closed, or is not doubled. Inside a quoted cell, write a quote as "".'

csv.field_size_limit(limits.ROLLOUT_BYTES)


def open_table(file: File, expected: Collection[str]) -> Table | None:
    with file.text() as stream:
        if BINARY.search(stream.readline(200)):
            return None
    with _open(file) as stream:
        head = stream.read(HEAD)
    ways: list[dict[str, Any]] = [{"delimiter": separator} for separator in SEPARATORS]
    # Many programs write TSV with no quoting at all, so a quote there may be part of the text.
    ways.append({"delimiter": "\t", "quoting": csv.QUOTE_NONE})
    tried = [_try(head, way, expected) for way in ways]
    fit, way, start, header = max(tried, key=lambda each: each[0])
    is_named_so = file.path.lower().endswith((".csv", ".tsv"))
    if not header or (grid.filled(header) < 2 and not is_named_so):
        return None
    if all(cell.startswith(" ") for cell in header[1:]) and header[1:]:
        way = way | {"skipinitialspace": True}
        header = [cell.lstrip(" ").strip('"') for cell in header]
    if not (fit[0] or fit[2] > 0.5 or is_named_so):
        return None  # Prose with a comma in it.

    def rows() -> Rows:
        if file.encoding == "cp1252":
            table.warn(charsets.WINDOWS_1252)
        with _open(file) as stream:
            lines = _lines(stream, way, len(header), file)
            yield from grid.named_rows(table, header, itertools.islice(lines, start + 1, None))

    table = Table("tsv" if way["delimiter"] == "\t" else "csv", rows, semicolons=way["delimiter"] == ";")
    return table


def _open(file: File) -> IO[str]:
    # Line endings inside cells become line feeds too, so that a file saved on Windows gives the same text.
    return file.location.open(encoding=file.encoding, errors="replace")


def _try(
    head: str, way: dict[str, Any], expected: Collection[str]
) -> tuple[tuple[float, ...], dict[str, Any], int, list[str]]:
    """How well a way of splitting fits, and the header that it gives."""
    found = [cells for _, cells in itertools.islice(_lines(io.StringIO(head), way), grid.LOOKED_AT)]
    lines = [[] if isinstance(cells, Unreadable) else cells for cells in found]
    start = grid.find_header(lines, expected)
    if start is None:
        return (0, 0, 0, 0), way, 0, []
    header = lines[start]
    below = [cells for cells in found[start + 1 :] if cells]
    if len(head) == HEAD:
        below = below[:-1]
    even = sum(isinstance(cells, list) and len(cells) == len(header) for cells in below) / max(1, len(below))
    return (grid.familiar(header, expected), len(header) > 1, even, len(header)), way, start, header


def _lines(
    stream: IO[str], way: dict[str, Any], width: int = 0, file: File | None = None
) -> Iterator[tuple[int, list[str] | Unreadable]]:
    """Each row with the line that it starts on."""
    last, taken = "", 0

    def text() -> Iterator[str]:
        nonlocal last, taken
        while line := stream.readline(limits.ROLLOUT_BYTES):
            if len(line) == limits.ROLLOUT_BYTES:
                raise Unreadable(f"{limits.TOO_LARGE} Nothing after it was read.", reader.line_num + 1)
            last, taken = line, taken + len(line)
            yield line.removeprefix("\ufeff")

    reader = csv.reader(text(), strict=True, **way)
    while True:
        line = reader.line_num + 1
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error as error:
            if "field limit" in str(error):
                raise Unreadable(f"{limits.TOO_LARGE} Nothing after it was read.", line) from error
            ended = "end of data" in str(error)
            yield line, Unreadable(f"A quote opened here is never closed. {CUT_OFF}" if ended else STRAY_QUOTE)
        else:
            is_cut = len(cells) < width and not last.endswith("\n") and grid.filled(cells)
            yield line, Unreadable(CUT_OFF) if is_cut else cells
        if file:
            file.progress = min(1, taken / max(1, file.size))
