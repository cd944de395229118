"""Excel workbooks, a row at a time. openpyxl is imported on first use."""

import datetime
import itertools
import re
import warnings
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager
from typing import Any

from rollouts.formats import limits, zips
from rollouts.formats.record import Unreadable
from rollouts.formats.source import File
from rollouts.formats.tabular import grid
from rollouts.formats.tabular.table import Rows, Table, plain

SHARED_TEXT = 200 * limits.MB  # Excel keeps every cell's text in one list, which has to be held whole.
CELL_LENGTH = 32_767
MERGED_DOWN = re.compile(rb'mergeCell ref="([A-Z]{1,3})(\d{1,7}):[A-Z]{1,3}(\d{1,7})"')
ESCAPE = re.compile(r"_x(00[01][0-9A-Fa-f])_")


def open_table(file: File, expected: Collection[str], part: str) -> Table | None:
    with zips.open_zip(file.location) as archive:
        sizes = {member.filename: member.file_size for member in archive.infolist()}
    if "xl/workbook.xml" not in sizes:
        return None
    held_whole = sum(size for name, size in sizes.items() if not name.startswith(("xl/worksheets/", "xl/media/")))
    if held_whole > SHARED_TEXT or sum(sizes.values()) > max(limits.EXPANSION_FLOOR, limits.EXPANSION * file.size):
        raise Unreadable("This workbook is too large to read. Save the sheet as CSV, which can have any size.")

    headers: dict[str, tuple[int, list[Any]]] = {}
    with _opened(file) as book:
        for sheet in book.worksheets:
            if sheet.sheet_state == "visible" or sheet.title == part:
                lines = [cells for _, cells in itertools.islice(_lines(sheet), grid.LOOKED_AT)]
                if (start := grid.find_header(lines, expected)) is not None:
                    headers[sheet.title] = start, lines[start]
    if not headers:
        raise Unreadable("This workbook is empty.")
    chosen = next((title for title in headers if part in (title, plain(title), title.lower())), "")
    if part and not chosen:
        raise Unreadable(f"There is no sheet “{part}”. The sheets are: {', '.join(headers)}.")
    chosen = chosen or max(headers, key=lambda title: grid.familiar(headers[title][1], expected))
    start, header = headers[chosen]

    def below(sheet: Any) -> Iterator[tuple[int, list[Any]]]:
        height = sheet.max_row or 0
        for line, cells in itertools.islice(_lines(sheet), start + 1, None):
            file.progress = line / max(line, height)
            if any(isinstance(cell, str) and len(cell) == CELL_LENGTH for cell in cells):
                table.warn(f"Some cells hold {CELL_LENGTH:,} characters, which is where Excel cuts text off.")
            yield line, cells + [None] * (len(header) - len(cells))

    def rows() -> Rows:
        with _opened(file) as book:
            # A note to the right of the table cannot have shifted any cell, as it could in CSV.
            lines = _unmerged(below(book[chosen]), _merges(book[chosen]))
            yield from grid.named_rows(table, header, ((line, cells[: len(header)]) for line, cells in lines))

    table = Table("xlsx", rows, chosen, list(headers))
    return table


@contextmanager
def _opened(file: File) -> Iterator[Any]:
    import openpyxl

    try:
        with file.location.open("rb") as stream:
            with warnings.catch_warnings(action="ignore"):  # They are about styles, which are not read.
                book = openpyxl.load_workbook(stream, read_only=True, data_only=True, keep_links=False)
            with closing(book):
                yield book
    except Unreadable:
        raise
    except (*zips.DAMAGE, LookupError, TypeError, AttributeError, SyntaxError, NotImplementedError) as error:
        raise Unreadable("This workbook is damaged. Open it and save it again, or save the sheet as CSV.") from error


def _lines(sheet: Any) -> Iterator[tuple[int, list[Any]]]:
    sheet.reset_dimensions()  # Some writers state a size of one cell, and the rest would be left out.
    for line, cells in enumerate(sheet.iter_rows(values_only=True), 1):
        yield line, [_value(cell) for cell in cells]


def _value(cell: Any) -> Any:
    if isinstance(cell, str):
        text = ESCAPE.sub(lambda match: chr(int(match[1], 16)), cell) if "_x00" in cell else cell
        return text.replace("\r\n", "\n")
    return str(cell) if isinstance(cell, datetime.date | datetime.time | datetime.timedelta) else cell


def _merges(sheet: Any) -> dict[int, dict[int, int]]:
    """By first row and column, the last row of each merged cell. openpyxl offers them only with the whole sheet."""
    from openpyxl.utils import column_index_from_string

    merges: dict[int, dict[int, int]] = {}
    with sheet._get_source() as stream:
        text = b""
        while chunk := stream.read(limits.MB):
            text = text[-50:] + chunk
            for column, first, last in MERGED_DOWN.findall(text):
                merges.setdefault(int(first), {})[column_index_from_string(column.decode()) - 1] = int(last)
    return merges


def _unmerged(
    lines: Iterator[tuple[int, list[Any]]], merges: dict[int, dict[int, int]]
) -> Iterator[tuple[int, list[Any]]]:
    """A cell merged down over several rows, such as a group's prompt, belongs to each of them."""
    spanning: dict[int, tuple[int, Any]] = {}
    for line, cells in lines:
        for column, (last, value) in spanning.items():
            if line <= last and column < len(cells):
                cells[column] = value
        for column, last in merges.get(line, {}).items():
            if column < len(cells):
                spanning[column] = last, cells[column]
        yield line, cells
