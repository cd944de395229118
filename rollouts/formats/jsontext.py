"""One JSON value as it is really written, with bare NaN, lone surrogates and stray bytes."""

import contextlib
import json
import re
from typing import Any

import msgspec

from rollouts.formats import charsets, limits
from rollouts.formats.charsets import REAL_NON_ASCII, STRAY_BYTE, WINDOWS_1252
from rollouts.formats.record import Unreadable
from rollouts.formats.source import File

SURROGATE_ESCAPE = re.compile(r"\\u[dD][89a-fA-F]")
LONG_NUMBER = "This holds a number with too many digits."

decode_strictly = msgspec.json.Decoder().decode
TOLERANT = json.JSONDecoder(strict=False)


def decode(text: str | bytes, file: File | None = None) -> Any:
    try:
        return decode_strictly(text)
    except (ValueError, RecursionError):
        pass
    if isinstance(text, bytes):
        text = text.decode(errors="surrogateescape")
    text = text.lstrip("\ufeff\x1e")
    try:
        value = TOLERANT.decode(text)
        if STRAY_BYTE.search(text):
            text = _without_stray_bytes(text, file)
            value = TOLERANT.decode(text)
        return _without_surrogates(value) if SURROGATE_ESCAPE.search(text) else value
    except json.JSONDecodeError as error:
        raise Unreadable(why_invalid(error, error.pos + 1)) from error
    except RecursionError as error:
        raise Unreadable(limits.TOO_DEEP) from error
    except Unreadable:
        raise
    except ValueError as error:
        raise Unreadable(LONG_NUMBER) from error


def why_invalid(error: json.JSONDecodeError, column: int) -> str:
    if error.doc.startswith(("#", "//", "/*"), error.pos):
        return "This is a comment, which JSON does not allow."
    if error.doc.startswith(("}", "]"), error.pos) and error.doc[: error.pos].rstrip().endswith(","):
        return f"This is not valid JSON: remove the comma before the bracket at column {column}."
    if error.doc.startswith(("'", "“"), error.pos):
        return f"This is not valid JSON: text needs plain double quotes at column {column}."
    if error.doc.startswith(("None", "True", "False", "nan", "inf"), error.pos):
        return f"This is Python's spelling, not JSON's, at column {column}. Write the file with json.dumps."
    if error.msg == "Extra data":
        return f"This is not valid JSON: there is more after the value's end, at column {column}."
    cause = error.msg.removesuffix(" at").removesuffix(" starting")
    return f"This is not valid JSON: {cause[0].lower()}{cause[1:]} at column {column}."


def _without_stray_bytes(text: str, file: File | None) -> str:
    with contextlib.suppress(UnicodeDecodeError):  # Half a surrogate pair, written as if it were a character.
        return (
            text.encode(errors="surrogateescape")
            .decode(errors="surrogatepass")
            .encode(errors="backslashreplace")
            .decode()
        )
    if not REAL_NON_ASCII.search(text):
        with contextlib.suppress(UnicodeDecodeError):
            text = text.encode(errors="surrogateescape").decode("cp1252")
            if file:
                file.source.report.warn(WINDOWS_1252)
            return text
    raise Unreadable(charsets.NOT_UTF_8)


def _without_surrogates(value: Any) -> Any:
    """Half a pair cannot be stored, so it is spelled out as the escape that it was."""
    if isinstance(value, str):
        return value.encode(errors="backslashreplace").decode()
    if isinstance(value, list):
        return [_without_surrogates(item) for item in value]
    if isinstance(value, dict):
        return {_without_surrogates(key): _without_surrogates(item) for key, item in value.items()}
    return value
