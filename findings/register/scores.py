"""Reads the scores that a designer sends back: CSV as a spreadsheet saves it, JSON, or JSON Lines."""

import csv
import io
import json
import re
from collections.abc import Collection, Iterable, Iterator
from typing import Any

from rollouts.formats import charsets, values
from rollouts.formats.record import Unreadable

MOST_BYTES = 50 * 1024 * 1024
MOST_PROBLEMS = 20
SEPARATORS = ",;\t|"
ID = re.compile(r"(rollout)?id")
SCORE = re.compile(r"(new)?(score|reward)")
DECIMAL_COMMA = re.compile(r"[-−+]?\d*,\d+([eE][-+]?\d+)?")
THOUSANDS_OR_DECIMALS = re.compile(r"[-−+]?[1-9]\d{0,2},\d{3}")
NOT_DATA = re.compile(r"^(```|//|# ).*", re.MULTILINE)
NOT_TEXT = "This is not a CSV or JSON file. In a spreadsheet, choose “Save as”, then “CSV”."

Line = tuple[str, Any]  # Where it is, in words, and its named values or what is wrong with it.


class BadScoresError(Exception):
    def __init__(self, *problems: str) -> None:
        more = len(problems) - MOST_PROBLEMS
        # They quote the file, where JSON can spell half a surrogate pair. No response can carry that.
        first = [problem.encode(errors="replace").decode() for problem in problems[:MOST_PROBLEMS]]
        self.problems = [*first, *([f"And {more:,} more."] if more > 0 else [])]


def read_file(data: bytes, known: Collection[str]) -> dict[str, float | None]:
    if len(data) > MOST_BYTES:
        raise BadScoresError("The file is too large. Send only each rollout's id and score.")
    # Ids and numbers are ASCII, so it does not matter which narrow encoding the other columns are in.
    text = data.decode(charsets.wide(data) or "utf-8", "replace").replace("\ufeff", "")
    if "\0" in text.rstrip("\0"):
        raise BadScoresError(NOT_TEXT)
    text = re.sub(r"\r\n?", "\n", text).rstrip("\0\x1a")
    text = NOT_DATA.sub("", text)  # Blanked, so that lines keep their numbers.
    return _collect(_json_lines(text) if text.lstrip().startswith(("{", "[")) else _table_lines(text), known)


def read_document(document: Any, known: Collection[str]) -> dict[str, float | None]:
    return _collect(_document_lines(document), known)


def _collect(lines: Iterable[Line], known: Collection[str]) -> dict[str, float | None]:
    """All or nothing, since half a file would read as missing scores."""
    scores: dict[str, float | None] = {}
    problems = []
    for place, row in lines:
        try:
            id, score = _pair(row, known)
            if scores.setdefault(id, score) != score:
                raise Unreadable("This id came earlier with another score.")
        except Unreadable as error:
            problems.append(f"{place}: {error}")
    if problems:
        raise BadScoresError(*problems)
    if all(score is None for score in scores.values()):
        raise BadScoresError("There are no scores in this. Give each rollout's “id” and its new “score”.")
    return scores


def _pair(row: Any, known: Collection[str]) -> tuple[str, float | None]:
    if isinstance(row, Unreadable):
        raise row
    if not isinstance(row, dict) or len(ids := _named(row, ID)) != 1:
        raise Unreadable("It needs one “id” and one “score”.")
    id = str(row[ids[0]]).strip().lower()
    if id not in known:
        raise Unreadable(f"{values.shown(row[ids[0]])} is not in this set. Use the “id” from the downloaded file.")
    if len(names := _named(row, SCORE)) > 1:
        raise Unreadable(f"It has both {values.shown(names[0])} and {values.shown(names[1])}. Keep only the new score.")
    score = row[names[0]] if names else None
    if isinstance(score, str) and DECIMAL_COMMA.fullmatch(score := score.strip()):
        if THOUSANDS_OR_DECIMALS.fullmatch(score):
            raise Unreadable(f"“{score}” could be read in two ways. Write it with a point, or with no separator.")
        score = score.replace(",", ".")
    return id, values.number(score, "score")


def _named(names: Iterable[str], pattern: re.Pattern[str]) -> list[str]:
    return [name for name in names if pattern.fullmatch(re.sub(r"[\W_]", "", name.lower()))]


def _document_lines(document: Any) -> Iterator[Line]:
    if isinstance(document, dict) and not _named(document, ID):
        document = document.get("scores", document)
        if isinstance(document, dict):
            document = [{"id": id, "score": score} for id, score in document.items()]
    for number, row in enumerate(document if isinstance(document, list) else [document], 1):
        yield f"Row {number}", row


def _json_lines(text: str) -> Iterator[Line]:
    whole = _parsed(text)
    lines = [(number, line) for number, line in enumerate(text.split("\n"), 1) if line.strip()]
    if not isinstance(whole, Unreadable):
        yield from _document_lines(whole)
    elif lines[0][1].lstrip().startswith("[") or lines[0][1].strip() == "{":
        yield f"Line {whole.line or 1}", whole
    else:
        yield from ((f"Line {number}", _parsed(line)) for number, line in lines)


def _parsed(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        return Unreadable("This is not valid JSON.", getattr(error, "lineno", None))


def _table_lines(text: str) -> Iterator[Line]:
    for separator in SEPARATORS:
        rows = _rows(text, separator)
        # Whatever stands above the headings, such as a title, is passed over.
        header = next((cells for _, cells in rows if _named(cells, ID) and _named(cells, SCORE)), None)
        if header:
            break
    else:
        raise BadScoresError("No headings were found. Put “id” above one column and “score” above another.")
    if len(_named(header, SCORE)) > 1:
        raise BadScoresError("Several columns are headed as a score or a reward. Keep only the new score.")
    width = max(index for index, name in enumerate(header, 1) if name)
    for number, cells in rows:
        if any(cells[width:]):
            yield f"Line {number}", Unreadable("It has more cells than headings. Write decimals with a point: 0.5.")
        elif any(cells) and cells != header:
            yield f"Line {number}", dict(zip(header, cells, strict=False))


def _rows(text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    reader, number = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True), 1
    try:
        for cells in reader:
            yield number, [cell.strip() for cell in cells]
            number = reader.line_num + 1
    except csv.Error:
        raise BadScoresError(NOT_TEXT) from None
