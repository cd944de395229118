"""From a spreadsheet's lines of cells to named rows: finds the header, and leaves out what is not data."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from typing import Any

from rollouts.formats.record import Unreadable
from rollouts.formats.tabular.table import Rows, Table, plain

LOOKED_AT = 50  # Lines, in search of the header.
NUMERIC = re.compile(r"[\d\s.,+-]+")
Cells = Sequence[Any]


def is_blank(cell: Any) -> bool:
    return cell is None or (isinstance(cell, str) and (not cell or cell.isspace() or cell == "\x1a"))


def filled(cells: Cells) -> int:
    return sum(not is_blank(cell) for cell in cells)


def familiar(cells: Cells, expected: Collection[str]) -> int:
    return len({plain(cell) for cell in cells if isinstance(cell, str) and len(cell) < 200} & set(expected))


def find_header(lines: Sequence[Cells], expected: Collection[str]) -> int | None:
    """The first line with two expected names, or else the first that is all words and as full as the data."""
    used = [(index, cells) for index, cells in enumerate(lines) if filled(cells)]
    if not used:
        return None
    usual = Counter(filled(cells) for _, cells in reversed(used)).most_common(1)[0][0]
    worded = [(index, cells) for index, cells in used if all(map(_could_be_name, cells))]
    named = [index for index, cells in worded if familiar(cells, expected) > 1 and filled(cells) >= usual - 1]
    # pandas leaves its index column without a name.
    full = [index for index, cells in worded if filled(cells) + (is_blank(cells[0]) and filled(cells) > 1) >= usual]
    return (named or full or [used[0][0]])[0]


def _could_be_name(cell: Any) -> bool:
    return is_blank(cell) or (isinstance(cell, str) and len(cell) < 200 and not NUMERIC.fullmatch(cell))


def names_of(header: Cells) -> list[str]:
    """No column may hide another, so a repeated name is numbered and a missing one is made up."""
    names: dict[str, None] = {}
    seen: Counter[str] = Counter()
    for position, cell in enumerate(header, 1):
        name = given = f"column {position}" if is_blank(cell) else " ".join(str(cell).replace("\ufeff", "").split())
        while name in names:
            seen[given] += 1
            name = f"{given} ({seen[given] + 1})"
        names[name] = None
    return list(names)


def named_rows(table: Table, header: Cells, lines: Iterable[tuple[int, Cells | Unreadable]]) -> Rows:
    """`lines` are those below the header."""
    names, width = names_of(header), len(header)
    unnamed = [name for name, cell in zip(names, header, strict=True) if is_blank(cell)]
    for line, cells in lines:
        if isinstance(cells, Unreadable):
            yield line, cells
        elif all(map(is_blank, cells)) or cells == header or cells == ["```"]:
            continue  # Files that were joined repeat their header, and text from a chat ends in a code fence.
        elif len(cells) > width and filled(cells[width:]):
            cause = "Put quotes around any text or number that holds the separator."
            yield line, Unreadable(f"This row has {len(cells)} cells, but the header has {width}. {cause}")
        else:
            row = dict(zip(names, cells, strict=False))
            for name in unnamed:
                if is_blank(row.get(name)):
                    row.pop(name, None)
            if len(cells) < width and filled(header[len(cells) :]):
                table.warn("Some rows have fewer cells than the header. Their last fields were taken as empty.")
            yield line, row
