"""Zip files, including those with zstd members, which Python reads only from 3.14."""

import copy
import lzma
import zipfile
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path

import zstandard

from rollouts.formats import limits
from rollouts.formats.record import Unreadable

MAGIC = (b"PK\x03\x04", b"PK\x05\x06")
ZSTD = 93
DAMAGE = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, zstandard.ZstdError, EOFError, OSError, ValueError)


def open_zip(location: Path) -> zipfile.ZipFile:
    try:
        return zipfile.ZipFile(location)
    except (*DAMAGE, NotImplementedError) as error:
        raise Unreadable("This zip file is damaged or still being written. Copy it again.") from error


def chunks(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> Iterator[bytes]:
    """Never more than the size that the member declares, so limits can be checked beforehand."""
    if member.flag_bits & 1:
        raise Unreadable("This is protected by a password. Unpack it first.")
    stream: Callable[[int], bytes]
    try:
        if member.compress_type == ZSTD:
            raw = copy.copy(member)
            raw.compress_type, raw.file_size = zipfile.ZIP_STORED, member.compress_size
            del raw.CRC  # It is of the unpacked bytes, and is checked below.
            stream = zstandard.ZstdDecompressor().stream_reader(archive.open(raw), read_across_frames=True).read
        else:
            stream = archive.open(member).read
        size = checksum = 0
        while chunk := stream(limits.MB):
            size, checksum = size + len(chunk), zlib.crc32(chunk, checksum)
            if size > member.file_size:
                break
            yield chunk
        if (size, checksum) != (member.file_size, member.CRC):
            raise zipfile.BadZipFile
    except NotImplementedError as error:
        raise Unreadable("This is compressed by a method that is not supported. Unpack it first.") from error
    except DAMAGE as error:
        raise Unreadable("This part of the zip file is damaged.") from error
