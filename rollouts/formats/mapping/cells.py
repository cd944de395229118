"""What a cell holds, in the spellings of spreadsheets and of pandas."""

import ast
import contextlib
import decimal
import math
import re
import warnings
from collections.abc import Iterable
from typing import Any

from rollouts.formats import jsontext, values
from rollouts.formats.mapping.targets import Decimal
from rollouts.formats.record import Unreadable
from rollouts.formats.report import storable

WORDS = {
    **dict.fromkeys(["true", "yes", "pass", "passed", "correct"], 1.0),
    **dict.fromkeys(["false", "no", "fail", "failed", "incorrect"], 0.0),
    **dict.fromkeys([*values.MISSING, "#n/a", "<na>", "-", "–", "—"]),
}
SPACED = re.compile(r"(?<=\d)[ '’\xa0\u202f\u2009](?=\d{3}(?!\d))")
NEGATIVE = re.compile(r"\A(?:\(([\d.,]+)\)|([\d.,]+)-)\Z")  # As accountants write it.
WIDE = str.maketrans("０１２３４５６７８９．，－−", "0123456789.,--")
EITHER = re.compile(r"[+-]?[1-9]\d{0,2}([.,])\d{3}", re.ASCII)  # A fraction, or over a thousand.
WITH_POINT = re.compile(r"[+-]?([1-9]\d{0,2}(,\d{3})+|\d*)(\.\d*)?(e[+-]?\d+)?", re.ASCII)
WITH_COMMA = re.compile(r"[+-]?([1-9]\d{0,2}(\.\d{3})+|\d*)(,\d*)?(e[+-]?\d+)?", re.ASCII)
PYTHON_ITEMS = 200_000  # Python's parser needs about a kilobyte for each.
CONSTANTS = {"nan": None, "inf": None, "null": None, "true": True, "false": False}


def is_empty(value: Any) -> bool:
    return value is None or value == "" or (isinstance(value, float) and math.isnan(value))


class Numbers:
    """Reads one table's numbers. `1,234` is taken only when the researcher or the other numbers say what it means."""

    def __init__(self, given: Decimal = "", sample: Iterable[Any] = (), semicolons: bool = False) -> None:
        self.given = given
        self.semicolons = semicolons
        marks = {_mark(_tidy(value)) for value in sample if isinstance(value, str) and len(value) < 40} - {""}
        self.seen = marks.pop() if len(marks) == 1 else ""
        self.mixed = len(marks) > 1

    def number(self, value: Any, field: str, whole: bool = False) -> float | None:
        if isinstance(value, list) and len(value) == 1:  # Some trainers log batches of one.
            value = value[0]
        if isinstance(value, decimal.Decimal):
            value = float(value)
        if not isinstance(value, str):
            return values.number(value, field)
        text = _tidy(value)
        if text in WORDS:
            return WORDS[text]
        mark = self._decimal_mark(text, field, whole) if "," in text or "." in text else "point"
        if mark == "comma" and WITH_COMMA.fullmatch(text):
            text = text.replace(".", "").replace(",", ".")
        elif mark == "point" and WITH_POINT.fullmatch(text):
            text = text.replace(",", "")
        elif self.given and _mark(text):
            raise Unreadable(f"“{field}” is {values.shown(value)}, but the decimal mark was given as a {self.given}.")
        is_share = value.rstrip().endswith("%") and values.DECIMAL.fullmatch(text)
        parsed = values.number(text if values.DECIMAL.fullmatch(text) else value, field)
        return float(decimal.Decimal(text) / 100) if is_share and parsed else parsed

    def whole(self, value: Any, field: str) -> int | None:
        if type(value) is int:
            return values.whole(value, field)
        return values.whole(self.number(value, field, whole=True), field)

    def _decimal_mark(self, text: str, field: str, whole: bool) -> Decimal:
        either = EITHER.fullmatch(text)
        if self.given or not either:
            return self.given or _mark(text) or "point"
        as_decimal: Decimal = "comma" if either[1] == "," else "point"
        as_thousands: Decimal = "point" if either[1] == "," else "comma"
        if self.seen == as_decimal and not self.mixed:
            return as_decimal
        if whole and (self.seen == as_thousands or not text.endswith("000")):
            return as_thousands
        if as_decimal == "point" and not (self.semicolons or self.seen == "comma" or self.mixed):
            return as_decimal
        raise Unreadable(
            f"“{field}” is “{text}”, which could mean {text.replace(',', '.')} or {text.replace(either[1], '')}. "
            "Say which is the decimal mark: --decimal point or --decimal comma."
        )


def _tidy(text: str) -> str:
    text = text.translate(WIDE).strip().lower().removesuffix("%").removeprefix("'").strip()
    return NEGATIVE.sub(r"-\1\2", SPACED.sub("", text))


def _mark(text: str) -> Decimal:
    """The decimal mark that a number can only have been written with."""
    point, comma = WITH_POINT.fullmatch(text), WITH_COMMA.fullmatch(text)
    return "" if bool(point) == bool(comma) else "point" if point else "comma"


def is_number(value: Any) -> bool:
    if isinstance(value, list) and len(value) == 1:
        value = value[0]
    if not isinstance(value, str):
        return isinstance(value, int | float | decimal.Decimal)
    text = _tidy(value[:60])
    return text in WORDS or bool(WITH_POINT.fullmatch(text) or WITH_COMMA.fullmatch(text) or text.endswith("inf"))


def structure(text: str) -> Any:
    """A list or an object, written as JSON or as Python prints it. Nothing is ever run."""
    try:
        return jsontext.decode(text)
    except Unreadable as error:
        if text.count(",") + text.count("\n") < PYTHON_ITEMS:
            # NumPy prints an array's items on lines of their own, with no commas.
            source = re.sub(r"\}\n\s*\{", "}, {", text.strip())
            failures = SyntaxError, ValueError, TypeError, MemoryError, RecursionError
            with contextlib.suppress(*failures), warnings.catch_warnings(action="ignore"):
                return _literal(ast.parse(source, mode="eval").body)
        raise Unreadable("is neither valid JSON nor a Python list. It may have been cut short.") from error


def _literal(node: ast.expr | None) -> Any:
    match node:
        case ast.Constant(str(text)):
            return storable(text) if not text.isascii() else text
        case ast.Constant(int() | float() | None as value):
            return value
        case ast.UnaryOp(ast.USub(), operand):
            return None if (value := _literal(operand)) is None else -value
        case ast.Name(name) if name in CONSTANTS:
            return CONSTANTS[name]
        case ast.List(items) | ast.Tuple(items):
            return [_literal(item) for item in items]
        case ast.Dict(keys, members):
            return {str(_literal(key)): _literal(member) for key, member in zip(keys, members, strict=True)}
        case ast.Call(ast.Name("array") | ast.Attribute(ast.Name("np")), [wrapped]):
            return _literal(wrapped)
    raise ValueError
