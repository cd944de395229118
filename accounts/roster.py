"""Reads a list of people to invite from CSV, as a spreadsheet saves it or a person pastes it."""

import csv
import io
import re
from dataclasses import dataclass

from charset_normalizer import from_bytes

MOST_PEOPLE = 200
MOST_BYTES = 500_000
SEPARATORS = ",;\t|"
HEADINGS = {
    "email": r"(work|primary|contact)?e?mail(s|address(es)?|adresse|1value)?",
    "name": r"(full|display)?name",
    "first": r"(first|given|fore)name",
    "last": r"(last|family|sur)name",
    "clearance": r"clearance(level|tier)?|tier",
}
NAMED_ADDRESS = re.compile(r"([^<>]*)<([^<>]*)>")
# What copying leaves behind. Joiners stay, since some scripts spell names with them.
INVISIBLE = re.compile("[\ufeff\u200b\u200e\u200f\u2060]")
NOT_TEXT = "This is not a CSV file. In your spreadsheet, choose “Save as”, then “CSV UTF-8”."

Line = tuple[int, list[str]]


class UnreadableRosterError(Exception):
    """Says why, in words for the person who sent it."""


@dataclass(frozen=True)
class Entry:
    line: int
    email: str
    name: str = ""
    clearance: str = ""
    problem: str = ""


@dataclass(frozen=True)
class Roster:
    entries: list[Entry]
    unused_columns: list[str]


def decode(data: bytes) -> str:
    if len(data) > MOST_BYTES:
        raise UnreadableRosterError(f"The file is too large. Send a list of at most {MOST_PEOPLE} people.")
    text = from_bytes(data, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1).best()
    if text is None or "\0" in str(text):
        raise UnreadableRosterError(NOT_TEXT)
    return str(text)


def read_roster(text: str) -> Roster:
    text = INVISIBLE.sub("", text)
    lines = _split(text, max(SEPARATORS, key=lambda separator: _fit(text, separator)))
    start = _start(lines)
    if start is None:
        raise UnreadableRosterError("No email addresses were found. Put them in a column headed “email”.")
    header = lines[start][1]
    if columns := _columns(header):
        entries = [_entry(line, header, columns) for line in lines[start + 1 :] if line[1] != header]
        unused = [heading for index, heading in enumerate(header) if heading and index not in columns.values()]
    else:
        entries, unused = [_entry_without_header(line) for line in lines], []
    if not entries:
        raise UnreadableRosterError("There is nobody below the headings. Add one person to a row.")
    if len(entries) > MOST_PEOPLE:
        raise UnreadableRosterError(f"There are {len(entries)} rows. Invite at most {MOST_PEOPLE} people at a time.")
    return Roster(entries, unused)


def _split(text: str, separator: str, strict: bool = True) -> list[Line]:
    """The rows that hold anything, each with the line that it starts on."""
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True)
    lines, number = [], 1
    try:
        for cells in reader:
            # An open quote swallows the rows below it.
            if strict and any("@" in cell.partition("\n")[2] and separator in cell for cell in cells):
                raise UnreadableRosterError(f"A quotation mark on line {number} is never closed. Close or remove it.")
            if any(tidy := [" ".join(cell.split()) for cell in cells]):
                lines.append((number, tidy))
            number = reader.line_num + 1
    except csv.Error:
        raise UnreadableRosterError(NOT_TEXT) from None
    return lines


def _fit(text: str, separator: str) -> tuple[int, int]:
    lines = _split(text, separator, strict=False)
    start = _start(lines)
    return (0, 0) if start is None else (len(_columns(lines[start][1])), len(lines[start][1]))


def _start(lines: list[Line]) -> int | None:
    """The headings, which may have a title above them; without any, the first address."""
    headed = (index for index, (_, cells) in enumerate(lines) if _columns(cells))
    addressed = (index for index, (_, cells) in enumerate(lines) if "@" in "".join(cells))
    return next(headed, next(addressed, None))


def _columns(cells: list[str]) -> dict[str, int]:
    """Where each known heading is, or nothing if this is not the row of headings."""
    columns: dict[str, int] = {}
    for index, cell in enumerate(cells):
        for column, pattern in HEADINGS.items():
            if re.fullmatch(pattern, re.sub(r"\(.*\)|[\W_]", "", cell.lower())):
                columns.setdefault(column, index)
    return columns if "email" in columns and "@" not in "".join(cells) else {}


def _entry(line: Line, header: list[str], columns: dict[str, int]) -> Entry:
    number, cells = line
    found = {column: cells[index] for column, index in columns.items() if index < len(cells)}
    email, named = _address(found.get("email", ""))
    name = found.get("name") or f"{found.get('first', '')} {found.get('last', '')}".strip() or named
    problem = "This row has more cells than there are headings. Put a name that has a comma in quotation marks."
    return Entry(number, email, name, found.get("clearance", ""), problem if any(cells[len(header) :]) else "")


def _entry_without_header(line: Line) -> Entry:
    number, cells = line
    addresses = [cell for cell in cells if "@" in cell]
    others = [cell for cell in cells if cell and "@" not in cell]
    email, named = _address((addresses or others)[0])
    if len(addresses) > 1:
        return Entry(number, email, problem="This row has several addresses. Put one person on each row.")
    if len(others) > 1:
        return Entry(number, email, problem="Add a first row of headings, such as: email, name, clearance.")
    return Entry(number, email, others[0] if addresses and others else named)


def _address(cell: str) -> tuple[str, str]:
    """The address, and the name that a mail program may have put before it."""
    name = ""
    if named := NAMED_ADDRESS.fullmatch(cell):
        name, cell = named.groups()
    return cell.strip().lower().removeprefix("mailto:"), name.strip(' "')
