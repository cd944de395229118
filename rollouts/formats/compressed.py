"""A single compressed file: gzip, Zstandard, bzip2 or xz."""

import bz2
import gzip
import lzma
import re
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO

import zstandard

from rollouts.formats import limits
from rollouts.formats.record import Unreadable

MAGIC = re.compile(
    rb"(?P<gzip>\x1f\x8b)|(?P<zstd>\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18)|(?P<bzip2>BZh[1-9][1\x17])|(?P<xz>\xfd7zXZ\0)"
)
ENDING = re.compile(r"(?<=[^/])\.(gz|gzip|zst|zstd|bz2|xz)$", re.IGNORECASE)


def chunks(location: Path) -> Iterator[bytes]:
    """Raises `EOFError` if the file stops early, having given all that it holds."""
    with location.open("rb") as raw:
        kind = MAGIC.match(raw.peek(8)).lastgroup  # type: ignore[union-attr]
        try:
            if kind == "zstd":
                yield from _zstd(raw)
                return
            with gzip.open(raw) if kind == "gzip" else bz2.open(raw) if kind == "bzip2" else lzma.open(raw) as stream:
                while chunk := stream.read1(limits.MB):
                    yield chunk
            # bzip2 and xz take a damaged later stream for padding, and stop without a word.
            if raw.read(1):
                raise OSError
        except (OSError, zlib.error, lzma.LZMAError, zstandard.ZstdError) as error:
            if "too much memory" in str(error):
                raise Unreadable("This was compressed with a window of over 128 MB. Unpack it first.") from error
            raise Unreadable(f"This {kind} file is damaged. Copy it again.") from error


def _zstd(raw: IO[bytes]) -> Iterator[bytes]:
    """Frame by frame, since the library's stream reader does not notice a file that was cut short."""
    context = zstandard.ZstdDecompressor()
    frame = context.decompressobj()
    # Four bytes can stand for 128 KB, so small reads are what bounds the memory.
    while packed := raw.read(1024):
        while packed:
            if frame.eof:
                frame = context.decompressobj()
            if chunk := frame.decompress(packed):
                yield chunk
            packed = frame.unused_data
    if not frame.eof:
        raise EOFError
