"""Takes compressed files and archives apart, into a scratch folder and within the limits.

Everything is written under a random name, so a name from an archive never reaches the file system.
"""

import contextlib
import mmap
import re
import uuid
from collections.abc import Iterable, Iterator
from pathlib import Path

from rollouts.formats import compressed, limits, tars, zips
from rollouts.formats.record import Unreadable
from rollouts.formats.report import Report

ARCHIVE_ENDING = re.compile(r"(?<=[^/])\.(zip|tar|tgz|tzst|tbz2?|txz)$", re.IGNORECASE)
CUT_SHORT = "This compressed file is cut short or still being written. Only the part before the break was read."
Members = Iterable[tuple[str, Iterator[bytes] | None]]


class PastLimit(Unreadable):
    """Ends a whole archive, where other trouble costs only one of its files."""


class Unpacker:
    def __init__(self, scratch: Path, report: Report) -> None:
        self.scratch = scratch
        self.report = report
        # One allowance for the whole import, or archives side by side or inside each other would multiply it.
        self.room = limits.EXPANSION_FLOOR
        self.files = 0

    def allow(self, size: int) -> None:
        """Each file that was handed in earns room in proportion to its size."""
        self.room += limits.EXPANSION * size

    def spend(self, size: int) -> None:
        if size > self.room:
            raise PastLimit(
                f"This unpacks to over {limits.EXPANSION} times its size. If that is right, unpack it and import that."
            )
        self.room -= size

    def decompress(self, path: str, location: Path) -> Path:
        cut = False

        def chunks() -> Iterator[bytes]:
            nonlocal cut
            try:
                yield from compressed.chunks(location)
            except EOFError:
                cut = True

        plain = self._save(chunks())
        if cut:
            if not _drop_last_line(plain):
                raise Unreadable("This compressed file is cut short or still being written. Copy it again.")
            self.report.problem(path, None, CUT_SHORT)
        return plain

    def unzip(self, path: str, location: Path) -> list[tuple[str, Path]]:
        with zips.open_zip(location) as archive:
            listed = zips.files(archive)
            declared = sum(member.file_size for member in listed)
            self.spend(declared)  # Refuses before anything is written.
            self.room += declared
            return self._extract(
                path, ((zips.name(each), None if zips.is_link(each) else zips.chunks(archive, each)) for each in listed)
            )

    def untar(self, path: str, location: Path) -> list[tuple[str, Path]]:
        ours = location.parent == self.scratch
        if ours:
            self.room += location.stat().st_size  # Its files take its place.
        try:
            return self._extract(path, tars.members(location))
        finally:
            if ours:
                location.unlink()

    def _extract(self, path: str, members: Members) -> list[tuple[str, Path]]:
        saved = []
        try:
            for name, content in members:
                self.files += 1
                if self.files > limits.ARCHIVE_FILES:
                    raise PastLimit(f"This holds over {limits.ARCHIVE_FILES:,} files. Unpack it and import the folder.")
                if content is None:
                    self.report.pass_over(f"{path}/{name}")
                    continue
                try:
                    saved.append((name, self._save(content)))
                except PastLimit:
                    raise
                except Unreadable as error:
                    self.report.problem(f"{path}/{name}", None, str(error))
        except PastLimit:
            for _, location in saved:
                location.unlink()
            raise
        except Unreadable as error:
            self.report.problem(path, None, str(error))
        return saved

    def _save(self, chunks: Iterable[bytes]) -> Path:
        location = self.scratch / uuid.uuid4().hex
        try:
            with location.open("wb") as target:
                for chunk in chunks:
                    self.spend(len(chunk))
                    target.write(chunk)
        except (Unreadable, OSError) as error:
            location.unlink(missing_ok=True)
            if isinstance(error, OSError):
                raise PastLimit(f"This cannot be unpacked in the temporary folder: {error.strerror}.") from error
            raise
        return location


def is_worth_decompressing(location: Path) -> bool:
    """A run's folder can hold compressed checkpoints, which are large and of no use here."""
    with contextlib.suppress(EOFError, StopIteration):
        start = next(compressed.chunks(location))
        return not start.startswith((b"\x80", b"\x93NUMPY", b"\x7fELF")) and b"/data.pkl" not in start[:200]
    return True


def _drop_last_line(location: Path) -> bool:
    """Half a row of a table can pass for a whole one, with 0.7 for 0.75. Says whether anything is left."""
    if not location.stat().st_size:
        return False
    with location.open("r+b") as stream:
        with mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ) as content:
            keep = len(content) if tars.is_tar(content[:512]) else content.rfind(b"\n") + 1
        return bool(stream.truncate(keep))
