"""Rows in JSON: lines, an array, a list inside an object, a W&B table, or the columns that pandas writes."""

from collections.abc import Collection, Iterator
from typing import IO, Any

from rollouts.formats import jsoncursor, jsonfiles, limits, spelling
from rollouts.formats.record import Unreadable
from rollouts.formats.source import File
from rollouts.formats.tabular import grid
from rollouts.formats.tabular.table import Rows, Table, plain

HELD_WHOLE = 4 * limits.MB  # A larger object has its lists streamed.
GLANCE = 3  # Items of a list, to tell what it holds.
ENCLOSING = "enclosing"
SPEAKERS = {"role", "from", "speaker"}


def is_message(value: Any) -> bool:
    return isinstance(value, dict) and any(isinstance(key, str) and plain(key) in SPEAKERS for key in value)


def is_conversation(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and is_message(value[0])


def open_table(file: File, expected: Collection[str], part: str) -> Table | None:
    with file.text() as stream:
        opening = _cursor(stream).peek()
    if opening not in ("{", "["):
        return None
    first, is_alone = _glance(file) if opening == "{" else (None, False)
    kind = "json" if is_alone or opening == "[" else "jsonl"
    row_for_row = Table(kind, lambda: ((line, _row(row)) for line, row in jsonfiles.rows(file)))
    if first is None:
        return row_for_row
    is_large = is_alone and file.size > HELD_WHOLE

    def rows_under(key: str) -> Iterator[tuple[int, Any, dict[str, Any]]]:
        """Each item, with its line or, in a lone object, its number, and the object that it is in."""
        if is_alone and not is_large:
            yield from ((number, item, first) for number, item in enumerate(first[key], 1))
            return
        if is_large:
            yield from ((line, item, first) for line, (_, item) in enumerate(_streamed(file, key), 1))
            return
        for line, outer in jsonfiles.rows(file):
            if isinstance(outer, dict) and isinstance(outer.get(key), list):
                yield from ((line, item, outer) for item in outer[key])
            else:
                yield line, outer if isinstance(outer, Unreadable) else Unreadable(f"This has no list “{key}”."), {}

    if is_alone and isinstance(first.get("columns"), list) and isinstance(first.get("data"), list):
        names = grid.names_of(first["columns"])
        return Table("wandb-table", lambda: enumerate((_zipped(names, item) for _, item, _ in rows_under("data")), 1))

    lists = [key for key, value in first.items() if _holds_rows(value)]
    if part and part not in lists:
        raise Unreadable(f"There is no list of rows under “{part}”. The lists are: {', '.join(lists) or 'none'}.")
    if key := part or _list_of_rows(first, lists, expected, is_alone):

        def nested() -> Rows:
            for line, item, outer in rows_under(key):
                row = _row(item)
                yield line, row | _shared(outer) if isinstance(row, dict) else row

        return Table(kind, nested, key, lists)
    if is_alone and (_is_columns(first) or _is_keyed(first)):
        return Table(kind, lambda: _turned(file))
    return row_for_row


def _cursor(stream: IO[str], file: File | None = None) -> jsoncursor.Cursor:
    """Below any comments or code fence."""
    remarks = jsonfiles.REMARKS.match(stream.read(4096))[0]  # type: ignore[index]
    stream.seek(0)
    stream.read(len(remarks))
    cursor = jsoncursor.Cursor(stream, file)
    cursor.line += remarks.count("\n")
    return cursor


def _glance(file: File) -> tuple[dict[str, Any] | None, bool]:
    """The first object, and whether nothing follows it. In a large file its lists are cut to their first items."""
    with file.text() as stream:
        cursor = _cursor(stream)
        first: dict[str, Any] = {}
        try:
            if file.size <= HELD_WHOLE:
                return spelling.row(cursor.value()), cursor.peek() in ("", "`")
            for key in cursor.keys():  # noqa: SIM118
                if cursor.peek() == "[" and key != "columns":
                    first[key] = []
                    first[key].extend(item for index, (_, item) in enumerate(cursor.items()) if index < GLANCE)
                else:
                    first[key] = cursor.value()
            return spelling.row(first), cursor.peek() in ("", "`")
        except Unreadable:
            return None, False  # Reading the rows says what is wrong, and where.


def _streamed(file: File, wanted: str) -> Rows:
    with file.text() as stream:
        cursor = _cursor(stream, file)
        for key in cursor.keys():  # noqa: SIM118
            if cursor.peek() == "[":
                yield from ((line, spelling.row(item)) for line, item in cursor.items() if plain(key) == plain(wanted))
            else:
                cursor.value()


def _holds_rows(value: Any) -> bool:
    if not isinstance(value, list) or not value:
        return False
    return is_conversation(value[0]) or (isinstance(value[0], dict) and not is_message(value[0]))


def _list_of_rows(outer: dict[str, Any], lists: list[str], expected: Collection[str], is_alone: bool) -> str:
    """The list whose items look more like rollouts than the object around them does."""

    def likeness(row: Any) -> int:
        row = _row(row)
        if not isinstance(row, dict):
            return 0
        texts = [key for key, value in row.items() if isinstance(value, str)]
        return grid.familiar(texts, expected) + 10 * any(map(is_conversation, row.values()))

    best = max(lists, key=lambda key: (likeness(outer[key][0]), len(outer[key])), default="")
    if not best or likeness(outer) >= 10:
        return ""
    inside, around = likeness(outer[best][0]), likeness(outer)
    return best if inside > around or (inside == around < 2 and (is_alone or inside > 0)) else ""


def _shared(outer: dict[str, Any]) -> dict[str, Any]:
    """What the enclosing object says of all its rows, such as their step, under a field of its own."""
    shared = {key: value for key, value in outer.items() if isinstance(value, str | int | float)}
    return {ENCLOSING: shared}


def _row(value: Any) -> Any:
    return {"messages": value} if is_conversation(value) else value


def _zipped(names: list[str], cells: Any) -> Any:
    if isinstance(cells, list) and len(cells) == len(names):
        return dict(zip(names, cells, strict=True))
    return Unreadable(f"This row must be a list of {len(names)} cells, one for each column.")


def _is_columns(outer: dict[str, Any]) -> bool:
    """`{"prompt": [...], "score": [...]}`, or the same with each column keyed by row number."""
    columns = list(outer.values())
    are_lists = all(isinstance(column, list) and not is_conversation(column) for column in columns)
    are_numbered = all(isinstance(column, dict) and all(map(str.isdigit, column)) for column in columns)
    return len(columns) > 1 and (are_lists or are_numbered) and len(set(map(len, columns))) == 1


def _is_keyed(outer: dict[str, Any]) -> bool:
    """`{"a1": {...}, "a2": {...}}`, where every row has the same fields."""
    rows = list(outer.values())
    return len(rows) > 1 and all(isinstance(row, dict) and row and row.keys() == rows[0].keys() for row in rows)


def _turned(file: File) -> Rows:
    """These two shapes cannot be streamed, so the limit on one rollout is the limit on the file."""
    for _, outer in jsonfiles.rows(file):
        if isinstance(outer, Unreadable):
            raise outer
        if not _is_columns(outer):
            if not _is_keyed(outer):
                raise Unreadable("The columns of this table differ in length.")
            yield from enumerate(({"key": key} | row for key, row in outer.items()), 1)
            return
        first = next(iter(outer.values()))
        places = list(first) if isinstance(first, dict) else range(len(first))
        for number, place in enumerate(places, 1):
            cells = (column.get(place) if isinstance(column, dict) else column[place] for column in outer.values())
            yield number, dict(zip(outer, cells, strict=True))
