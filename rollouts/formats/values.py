"""Single fields, in the spellings that writers use. What is ambiguous is refused, never guessed."""

import itertools
import math
import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import msgspec

from rollouts.formats.record import Record, Unreadable
from rollouts.formats.source import File

MISSING = {"", "nan", "null", "none", "n/a", "na"}
DECIMAL = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?|[+-]?inf(inity)?", re.ASCII)
LARGEST = 1e100  # Sums of rewards must stay finite.


def number(value: Any, field: str) -> float | None:
    """A missing score is not 0, and neither is NaN or an infinite one."""
    if isinstance(value, str):
        spelled = value.strip().lower().replace("−", "-")
        if spelled in MISSING:
            return None
        if DECIMAL.fullmatch(spelled):
            value = float(spelled)
    if value is None or (isinstance(value, float) and not math.isfinite(value)):
        return None
    if not isinstance(value, int | float):
        raise Unreadable(f"“{field}” must be a number such as 0.5, not {shown(value)}.")
    if abs(value) > LARGEST:
        raise Unreadable(f"“{field}” is too large.")
    return float(value)


def whole(value: Any, field: str) -> int | None:
    if type(value) is int and 0 <= value < 2**63:
        return value
    parsed = number(value, field)
    if parsed is not None and (isinstance(value, bool) or not parsed.is_integer() or not 0 <= parsed < 2**53):
        raise Unreadable(f"“{field}” must be a whole number from 0 up, not {shown(value)}.")
    return None if parsed is None else int(parsed)


def label(value: Any, field: str) -> str:
    """An id or a name. 7, 7.0 and "7" are the same one."""
    if isinstance(value, str):
        return value.strip()
    if isinstance(value, list | dict):
        raise Unreadable(f"“{field}” must be text or a number, not {shown(value)}.")
    if isinstance(value, float):
        return "" if math.isnan(value) else str(int(value) if value.is_integer() else value)
    return "" if value is None else str(value)


def text(value: Any) -> str:
    """Anything as text for a person to read."""
    if value is None or isinstance(value, str):
        return value or ""
    if is_nan(value):
        return ""
    return msgspec.json.encode(value, enc_hook=str).decode()


def is_nan(value: Any) -> bool:
    """Data frames write it for any missing value, even text or a list."""
    return isinstance(value, float) and math.isnan(value)


def shown(value: Any) -> str:
    spelled = text(value)
    return f"“{spelled[:40]}{'…' if len(spelled) > 40 else ''}”"


def mapping(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def convert(
    file: File, rows: Iterable[tuple[int | None, Any]], to_record: Callable[[dict[str, Any]], Record]
) -> Iterator[Record]:
    """Turn (line, row) pairs into records. A bad row is reported, and the rest are kept."""
    positions = itertools.count()  # `enumerate` would hold on to a huge row while the next is read.
    for line, row in rows:
        index = next(positions)
        try:
            if isinstance(row, Unreadable):
                raise row
            if not isinstance(row, dict):
                raise Unreadable(f"A rollout must be an object, not {shown(row) if row is not None else 'null'}.")
            record = to_record(row)
        except Unreadable as error:
            file.source.report.problem(file.path, line, str(error))
        except (AttributeError, LookupError, TypeError, ValueError, RecursionError) as error:
            # Other tools write these formats too, and one odd row must not cost the whole file.
            file.source.report.problem(file.path, line, f"This row has a shape that cannot be read ({error!r:.120}).")
        else:
            record.line, record.row = line, index
            yield record
            del record
        del row
