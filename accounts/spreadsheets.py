"""CSV that is safe to open in a spreadsheet: no cell becomes a formula."""

import codecs
import csv
import io
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from itertools import chain

from django.http import HttpResponse, StreamingHttpResponse
from django.utils.http import content_disposition_header

FORMULA_SIGNS = "=+-@"
# Where the list separator is one of these, a spreadsheet may start a cell in the middle of ours.
OTHER_SEPARATORS = ";\t\r\n"
CELL_START = re.compile(rf'(?:\A|[{OTHER_SEPARATORS}])[\x00- "\x7f]*+[{re.escape(FORMULA_SIGNS)}]')


def safe_cell(value: object) -> str:
    """Numbers stay numbers, and None is empty. In text, an apostrophe goes before whatever could start a formula."""
    if value is None:
        return ""
    if isinstance(value, int | float | Decimal):
        return str(value)
    text = str(value)
    if text.isascii() and not CELL_START.search(text):
        return text  # Most cells, without the walk through their characters.
    return "".join(_defused(text))


def csv_text(rows: Iterable[Sequence[object]]) -> str:
    text = io.StringIO()
    csv.writer(text).writerows([safe_cell(value) for value in row] for row in rows)
    return text.getvalue()


def csv_response(filename: str, rows: Iterable[Sequence[object]]) -> HttpResponse:
    """With a byte-order mark, without which Excel misreads names that are not ASCII."""
    response = HttpResponse(csv_text(rows).encode("utf-8-sig", "replace"), content_type="text/csv; charset=utf-8")
    response["Content-Disposition"] = content_disposition_header(True, filename) or "attachment"
    return response


def csv_stream(filename: str, batches: Iterable[Iterable[Sequence[object]]]) -> StreamingHttpResponse:
    """The same for more rows than fit in memory."""
    parts = chain([codecs.BOM_UTF8], (csv_text(rows).encode("utf-8", "replace") for rows in batches))
    headers = {"Content-Disposition": content_disposition_header(True, filename) or "attachment"}
    return StreamingHttpResponse(parts, content_type="text/csv; charset=utf-8", headers=headers)


def _defused(text: str) -> Iterator[str]:
    at_start = True
    for character in text:
        if at_start and unicodedata.normalize("NFKC", character)[0] in FORMULA_SIGNS:
            yield "'"
        passed_over = character == '"' or unicodedata.category(character)[0] in "CZ"
        at_start = character in OTHER_SEPARATORS or (at_start and passed_over)
        yield character
