"""A file, a folder or an archive as one flat set of files, whatever it was called."""

import filecmp
import os
import posixpath
import re
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import IO, Any

from rollouts.formats import charsets, compressed, limits, tars, unpacking, zips
from rollouts.formats.record import Unreadable
from rollouts.formats.report import Report, storable

CLUTTER = {".git", "__MACOSX", ".DS_Store", "Thumbs.db"}
DATA_ENDING = re.compile(r"\.(jsonl?|ndjson|parquet|eval|traj|[ct]sv|xlsx|zip|tar|tgz|gz|zst)$", re.IGNORECASE)
LINK = "This is a link out of the folder, and was not followed. Import what it points to, or copy it with “cp -L”."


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
    """A compressed file goes by its plain name, and an archive stands for the folder that it would unpack to."""

    def __init__(self, entries: Iterable[tuple[str, Path]], scratch: Path, report: Report) -> None:
        self.scratch = scratch
        self.report = report
        self.files: dict[str, File] = {}
        self.memo: dict[Any, Any] = {}  # For what a reader works out once for many files.
        self.above = ""  # The folders or the archive that the paths start from, as far as known. Never part of an id.
        self.unpacker = unpacking.Unpacker(scratch, report)
        self._add([(path, location) for path, location in entries if not is_clutter(path)], 0)
        self.files = dict(sorted(self.files.items(), key=lambda item: natural(item[0])))

    def _add(self, entries: list[tuple[str, Path]], depth: int) -> None:
        # Plain files go first, so that of a file and its packed copy it is the copy that is left out.
        for path, location in sorted(entries, key=lambda entry: (_looks_packed(entry[0]), entry[0])):
            path = storable(path)
            try:
                file = File(self, path, location)
                if not depth:
                    self.unpacker.allow(file.size)
                    if (place := location.absolute().as_posix()).endswith(f"/{path}"):
                        self.above = place.removesuffix(path)
                self._take(file, depth, alone=len(entries) == 1 and not self.files)
            except OSError as error:
                self.report.problem(path, None, f"This file cannot be opened: {error.strerror}.")
            except Unreadable as error:
                self.report.problem(path, None, str(error))

    def _take(self, file: File, depth: int, alone: bool) -> None:
        given = file.path
        for _ in range(2):  # A download can compress what was compressed already.
            if compressed.MAGIC.match(file.magic) and (alone or unpacking.is_worth_decompressing(file.location)):
                file = File(self, compressed.ENDING.sub("", file.path), self.unpacker.decompress(given, file.location))
        if unpack := self._opener(file, alone):
            if depth >= limits.ARCHIVE_NESTING:
                raise Unreadable("This archive is inside too many others. Unpack it first.")
            members = [(tidy(name), location) for name, location in unpack(given, file.location)]
            members = [(name, location) for name, location in members if not is_clutter(name)]
            if alone and len(members) > 1:
                self.above = unpacking.ARCHIVE_ENDING.sub("", file.path) + "/"
            paths = _unpacked_paths(file.path, [name for name, _ in members], alone)
            self._add([(path, location) for path, (_, location) in zip(paths, members, strict=True)], depth + 1)
            return
        if compressed.ENDING.search(file.path) and not compressed.MAGIC.match(file.magic):
            file.path = compressed.ENDING.sub("", file.path)  # A browser unpacked it, and left the name.
        if (first := self.files.setdefault(file.path, file)) is not file:
            if not filecmp.cmp(first.location, file.location, shallow=False):
                raise Unreadable(f"Another “{file.path}” has other content, and only that was read. Rename one.")
            self.report.warn("Some files are here twice, such as plain and compressed. Each was read once.")

    def _opener(self, file: File, alone: bool) -> Callable[[str, Path], list[tuple[str, Path]]] | None:
        """Among other files, only one that is named as an archive is opened: many formats are zips underneath."""
        if not (alone or unpacking.ARCHIVE_ENDING.search(file.path)):
            return None
        if file.magic.startswith(zips.MAGIC):
            return self.unpacker.unzip if zips.is_archive(file.location) else None
        with file.location.open("rb") as stream:
            return self.unpacker.untar if tars.is_tar(stream.read(512)) else None


def _looks_packed(path: str) -> bool:
    return bool(compressed.ENDING.search(path) or unpacking.ARCHIVE_ENDING.search(path))


def _unpacked_paths(archive: str, names: list[str], alone: bool) -> list[str]:
    """`7.jsonl.zip` or `7.zip` stands for the `7.jsonl` in it, and `run.zip` for the folder `run`."""
    names = without_top_folder(names)
    folder = unpacking.ARCHIVE_ENDING.sub("", archive)
    parent, stem = posixpath.split(folder)
    if len(names) == 1 and stem in (names[0], posixpath.splitext(names[0])[0]):
        folder = parent
    elif alone:
        folder = ""
    return [posixpath.join(folder, name) for name in names]


def walk(path: Path, report: Report) -> Iterator[tuple[str, Path]]:
    """The files at a path on this machine, each with its path relative to that. Links inside it are not followed."""
    if path.is_file():
        yield path.name, path
        return
    if not path.is_dir():
        cause = "This is a pipe or a device. Save it as a file first." if path.exists() else ""
        report.problem(str(path), None, cause or "There is no file or folder at this path.")
        return

    def refused(error: OSError) -> None:
        report.problem(os.path.relpath(error.filename, path), None, f"This folder cannot be opened: {error.strerror}.")

    root = os.path.realpath(path)
    for folder, folders, names in os.walk(path, onerror=refused):
        folders[:] = [name for name in folders if name not in CLUTTER]
        for name in folders + names:
            location = Path(folder, name)
            relative = location.relative_to(path).as_posix()
            if location.is_symlink():
                # What a link within the folder points to is read under its own name.
                if DATA_ENDING.search(name) and not Path(os.path.realpath(location)).is_relative_to(root):
                    report.problem(relative, None, LINK)
                else:
                    report.pass_over(relative)
            elif location.is_file():
                yield relative, location
            elif not location.is_dir():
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
