"""Tar files, once any compression is off. Nothing is extracted by name, and links are never followed."""

import io
import tarfile
from collections.abc import Iterator
from pathlib import Path

from rollouts.formats import limits
from rollouts.formats.record import Unreadable

DAMAGED = "This tar file is damaged or cut short. Only the files before the break were read."


def is_tar(start: bytes) -> bool:
    return start[257:263] in (b"ustar\0", b"ustar ") and b"\0" in start[:257]


class _Bounded(io.BufferedReader):
    """tarfile reads a long name or an extended header whole, however large it says it is."""

    def read(self, size: int | None = -1) -> bytes:
        if size is None or not 0 <= size <= 16 * limits.MB:
            raise tarfile.ReadError
        return super().read(size)


def members(location: Path) -> Iterator[tuple[str, Iterator[bytes] | None]]:
    """Each name with its content, which must be taken before the next. Links and devices have none."""
    try:
        with _Bounded(io.FileIO(location)) as raw, tarfile.open(fileobj=raw, mode="r:") as archive:
            while member := archive.next():
                if member.size < 0 or archive.offset <= member.offset:
                    raise tarfile.ReadError
                if not member.isdir():
                    yield member.name, _chunks(archive, member) if member.isreg() else None
            # tarfile takes a damaged header for the end of the archive. The real end is a block of zeros.
            raw.seek(archive.offset)
            if raw.read(tarfile.BLOCKSIZE) != bytes(tarfile.BLOCKSIZE):
                raise tarfile.ReadError
    except (tarfile.TarError, ValueError, OverflowError, IndexError, RecursionError) as error:
        raise Unreadable(DAMAGED) from error


def _chunks(archive: tarfile.TarFile, member: tarfile.TarInfo) -> Iterator[bytes]:
    stream = archive.extractfile(member)
    try:
        while stream and (chunk := stream.read(limits.MB)):
            yield chunk
    except tarfile.TarError as error:
        raise Unreadable("The tar file ends in the middle of this file.") from error
