"""Text in the encodings that people save it in."""

import codecs
import re
from pathlib import Path

from rollouts.formats import limits
from rollouts.formats.record import Unreadable

# UTF-32 first: its mark starts like that of UTF-16.
MARKS = [
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
]
STRAY_BYTE = re.compile("[\udc80-\udcff]")
REAL_NON_ASCII = re.compile("[^\x00-\x7f\udc80-\udcff]")
WINDOWS_1252 = "Some text is not UTF-8, and was read as Windows-1252. If accents look wrong, save the file as UTF-8."
NOT_UTF_8 = "This holds bytes that are not UTF-8. Save the file as UTF-8."


def wide(start: bytes) -> str:
    """The name of the UTF-16 or UTF-32 codec that a file's first bytes call for, or nothing."""
    if marked := next((name for mark, name in MARKS if start.startswith(mark)), ""):
        return marked
    if re.match(rb"([^\0]\0){2}", start):
        return "utf-16-le"
    return "utf-16-be" if re.match(rb"(\0[^\0]){2}", start) else ""


def narrow(location: Path) -> str:
    """UTF-8 or Windows-1252, judged by the whole file. A mixture of the two is refused."""
    decoder = codecs.getincrementaldecoder("utf-8")("surrogateescape")
    stray = real = undefined = False
    with location.open("rb") as stream:
        while chunk := stream.read(limits.MB):
            if not (text := decoder.decode(chunk)).isascii():
                stray, real = stray or bool(STRAY_BYTE.search(text)), real or bool(REAL_NON_ASCII.search(text))
                undefined = undefined or bool(re.search("[\udc81\udc8d\udc8f\udc90\udc9d]", text))
    if stray and (real or undefined):
        raise Unreadable(NOT_UTF_8)
    return "cp1252" if stray or (decoder.getstate()[0] and not real) else "utf-8-sig"
