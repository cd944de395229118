"""A file, a folder or an archive as one flat set of files, whatever it was called."""

import os
import posixpath
import re
import uuid
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import IO, Any

from rollouts.formats import charsets, limits, zips
from rollouts.formats.record import Unreadable
from rollouts.formats.report import Report, storable

CLUTTER = {".git", "__MACOSX", ".DS_Store", "Thumbs.db"}


class File:
    def __init__(self, source: "Source", path: str, location: Path) -> None:
        self.source = source
        self.path = path  # Relative, with forward slashes: what ids and messages use.
        self.location = location
        self.size = location.stat().st_size
        self.claimed = False
        self.progress = 0.0  # From 0 to 1; kept by whatever reads the file.

    @cached_property
    def magic(self) -> bytes:
        with self.location.open("rb") as stream:
            return stream.read(64)

    def text(self) -> IO[str]:
        """With any line ending as a line feed. Bytes that are not UTF-8 arrive as surrogate escapes."""
        encoding = charsets.wide(self.magic)
        return self.location.open(encoding=encoding or "utf-8-sig", errors="replace" if encoding else "surrogateescape")

    @cached_property
    def encoding(self) -> str:
        return charsets.wide(self.magic) or charsets.narrow(self.location)

    def clean_text(self, newline: str | None = "") -> IO[str]:
        """Real text with no byte-order mark, for CSV. It costs a pass over the file, so detect with `text`."""
        if self.encoding == "cp1252":
            self.source.report.warn(charsets.WINDOWS_1252)
        return self.location.open(encoding=self.encoding, errors="replace", newline=newline)

    def claim(self, relative: str) -> "File | None":
        """A file that belongs with this one, such as `../result.json`. Nothing outside the import can be named.

        It is no longer listed as passed over and, if claimed during detection, is not read for its own sake.
        """
        other = self.source.files.get(posixpath.normpath(posixpath.join(posixpath.dirname(self.path), relative)))
        if other is not None and other is not self:
            other.claimed = True
        return other


class Source:
    """Archives are unpacked into `scratch` under random names, so a member's name never reaches the file system."""

    def __init__(self, entries: Iterable[tuple[str, Path]], scratch: Path, report: Report) -> None:
        self.scratch = scratch
        self.report = report
        self.files: dict[str, File] = {}
        self.memo: dict[Any, Any] = {}  # For what a reader works out once for many files.
        self.room: int | None = None
        self._add(list(entries), "", 0)
        self.files = dict(sorted(self.files.items(), key=lambda item: natural(item[0])))

    def _add(self, entries: list[tuple[str, Path]], prefix: str, depth: int) -> None:
        entries = [(path, location) for path, location in entries if not is_clutter(path)]
        for path, location in entries:
            path, alone = storable(prefix + path), len(entries) == 1
            try:
                file = File(self, path, location)
                if _is_archive(file, alone and not depth):
                    members = list(self._unpack(file, depth))
                    paths = without_top_folder([name for name, _ in members])
                    renamed = [(name, place) for name, (_, place) in zip(paths, members, strict=True)]
                    self._add(renamed, prefix if alone else f"{path}/", depth + 1)
                elif self.files.setdefault(path, file) is not file:
                    raise Unreadable("Two files have this name, and only the first was read. Rename one.")
            except OSError as error:
                self.report.problem(path, None, f"This file cannot be opened: {error.strerror}.")
            except Unreadable as error:
                self.report.problem(path, None, str(error))

    def _unpack(self, file: File, depth: int) -> Iterator[tuple[str, Path]]:
        if depth >= limits.ARCHIVE_NESTING:
            raise Unreadable("This archive is inside too many others. Unpack it first.")
        with zips.open_zip(file.location) as archive:
            members = [member for member in archive.infolist() if not member.filename.endswith(("/", "\\"))]
            # Archives inside an archive share its allowance, or the allowances would multiply.
            if not depth or self.room is None:
                self.room = max(limits.EXPANSION_FLOOR, limits.EXPANSION * file.size)
            self.room -= sum(member.file_size for member in members)
            if self.room < 0 or len(members) > limits.ARCHIVE_FILES:
                raise Unreadable(
                    f"This archive unpacks to over {limits.EXPANSION} times its size or {limits.ARCHIVE_FILES:,} "
                    "files. If that is right, unpack it and import the folder."
                )
            for member in members:
                path, location = tidy(member.filename), self.scratch / uuid.uuid4().hex
                if is_clutter(path):
                    continue
                try:
                    with location.open("wb") as target:
                        target.writelines(zips.chunks(archive, member))
                except Unreadable as error:
                    self.report.problem(f"{file.path}/{path}", None, str(error))
                else:
                    yield path, location


def _is_archive(file: File, alone: bool) -> bool:
    """Inspect's logs, spreadsheets and checkpoints are zip files too, and must stay whole."""
    if not file.magic.startswith(zips.MAGIC) or not (alone or file.path.lower().endswith(".zip")):
        return False
    with zips.open_zip(file.location) as archive:
        names = archive.namelist()
    whole = {"_journal/start.json", "header.json", "[Content_Types].xml"}
    return not whole.intersection(names) and not any(name.endswith("/data.pkl") for name in names[:1])


def walk(path: Path, report: Report) -> Iterator[tuple[str, Path]]:
    """The files at a path on this machine, each with its path relative to that."""
    if path.is_file():
        yield path.name, path
        return
    if not path.is_dir():
        report.problem(str(path), None, "There is no file or folder at this path.")
        return

    def refused(error: OSError) -> None:
        report.problem(os.path.relpath(error.filename, path), None, f"This folder cannot be opened: {error.strerror}.")

    for folder, folders, names in os.walk(path, onerror=refused):
        folders[:] = [name for name in folders if name not in CLUTTER]
        for name in folders + names:
            location = Path(folder, name)
            relative = location.relative_to(path).as_posix()
            if location.is_file():
                yield relative, location
            elif location.is_symlink() or not location.is_dir():
                report.pass_over(relative)


def tidy(path: str) -> str:
    """A path from an archive or a browser, as a plain relative one."""
    return "/".join(part for part in re.split(r"[/\\]", path) if part not in ("", ".", "..")) or "unnamed"


def is_clutter(path: str) -> bool:
    return any(part in CLUTTER or part.startswith("._") for part in path.split("/"))


def without_top_folder(paths: list[str]) -> list[str]:
    """The name of the folder that was zipped or uploaded must not end up in ids."""
    if len({path.partition("/")[:2] for path in paths}) == 1 and "/" in paths[0]:
        return [path.partition("/")[2] for path in paths]
    return paths


def natural(path: str) -> tuple[str, str]:
    """`2.jsonl` before `10.jsonl`."""
    return re.sub(r"[0-9]+", lambda digits: digits[0].zfill(20), path), path
