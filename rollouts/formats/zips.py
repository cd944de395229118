"""Zip files, including those with zstd members, which Python reads only from 3.14."""

import contextlib
import copy
import stat
import struct
import zipfile
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path

import zstandard

from rollouts.formats import limits
from rollouts.formats.record import Unreadable

MAGIC = (b"PK\x03\x04", b"PK\x05\x06")
ZSTD = 93
UTF_8_NAME = 0x800
DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, zstandard.ZstdError, struct.error),
    *(EOFError, OSError, ValueError, OverflowError),
)
DAMAGED = "This zip file is damaged or still being written. Copy it again."
UNSUPPORTED = "This is compressed by a method other than deflate or zstd. Unpack it first."


def open_zip(location: Path) -> zipfile.ZipFile:
    try:
        return zipfile.ZipFile(location)
    except (*DAMAGE, NotImplementedError) as error:
        raise Unreadable(DAMAGED) from error


def is_archive(location: Path) -> bool:
    """Inspect's logs, spreadsheets and checkpoints are zip files too, and must stay whole."""
    with open_zip(location) as archive:
        names = archive.namelist()
    whole = {"_journal/start.json", "header.json", "[Content_Types].xml", "mimetype"}
    return not whole.intersection(names) and not any(name.endswith("/data.pkl") for name in names[:1])


def files(archive: zipfile.ZipFile) -> list[zipfile.ZipInfo]:
    """No checksum covers a zip's directory, so it is held against the rest: damage there would hide files."""
    listed, stream = archive.infolist(), archive.fp
    assert stream
    try:
        stream.seek(max(0, stream.seek(0, 2) - 2**17))
        (count,) = struct.unpack_from("<H", stream.read().rpartition(MAGIC[1])[2], 6)
        if count not in (len(listed) & 0xFFFF, 0xFFFF):
            raise zipfile.BadZipFile
        for member in listed:
            stream.seek(member.header_offset)
            (length,) = struct.unpack("<26xH2x", stream.read(30))
            if stream.read(length) != _name_as_written(member):
                raise zipfile.BadZipFile
    except DAMAGE as error:
        raise Unreadable(DAMAGED) from error
    return [member for member in listed if not member.filename.endswith(("/", "\\"))]


def name(member: zipfile.ZipInfo) -> str:
    """macOS and Info-ZIP write UTF-8 without saying so, and a name must give the same ids as it does on disk."""
    with contextlib.suppress(UnicodeDecodeError):
        return _name_as_written(member).decode()
    return member.filename


def _name_as_written(member: zipfile.ZipInfo) -> bytes:
    return member.orig_filename.encode("utf-8" if member.flag_bits & UTF_8_NAME else "cp437")


def is_link(member: zipfile.ZipInfo) -> bool:
    return stat.S_ISLNK(member.external_attr >> 16)


def chunks(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> Iterator[bytes]:
    """Never more than the size that the member declares, so limits can be checked beforehand."""
    if member.flag_bits & 1:
        raise Unreadable("This is protected by a password. Unpack it first.")
    # Python unpacks each read of bzip2 or LZMA whole, and a few bytes can stand for gigabytes.
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, ZSTD):
        raise Unreadable(UNSUPPORTED)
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
        raise Unreadable(UNSUPPORTED) from error
    except DAMAGE as error:
        raise Unreadable("This part of the zip file is damaged.") from error
