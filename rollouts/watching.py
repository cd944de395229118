"""Follows a folder that a trainer is writing, and reads only the files that are new or have changed."""

import tempfile
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from rollouts.formats import Mapping, Report
from rollouts.formats.choosing import ONLY_TABLES, Choice, account_for_others, choose
from rollouts.formats.reading import Records, opened, read_source
from rollouts.formats.report import problem_line, storable
from rollouts.formats.source import walk

HALF_WRITTEN = "still being written"  # Every reader says so of a file that ends too early.
DRAFTS = (".tmp", ".part", ".partial", ".swp", "~")
# A model's weights are large and change often, and no reader wants them.
WEIGHTS = (".safetensors", ".pt", ".pth", ".bin", ".ckpt", ".distcp")
CHUNK = 1024 * 1024

Stamp = tuple[int, int, int]


@dataclass
class Round(Report):
    """One look. Its report leaves out what is only unfinished, and what an earlier look has said."""

    stamps: dict[str, Stamp] = field(default_factory=dict)
    locations: dict[str, Path] = field(default_factory=dict)
    by_stem: dict[str, list[str]] = field(default_factory=dict)  # Paths, by what comes before their first dot.
    changed: set[str] = field(default_factory=set)
    unfinished: set[str] = field(default_factory=set)
    is_accounting: bool = False  # For the files that had no reader, perhaps because they have barely been begun.
    unread: dict[str, str] = field(default_factory=dict)

    def add_file(self, path: str, location: Path, stamp: Stamp) -> None:
        self.stamps[path], self.locations[path] = stamp, location
        self.by_stem.setdefault(path.partition(".")[0], []).append(path)

    def is_due(self, path: str) -> bool:
        if path in self.stamps:
            return path in self.changed
        # Out of a compressed file or an archive: `7.jsonl` of `7.jsonl.gz`, `run/a.jsonl` of `run.zip`.
        stems = [str(each).partition(".")[0] for each in (PurePosixPath(path), *PurePosixPath(path).parents[:-1])]
        origins = {origin for stem in stems for origin in self.by_stem.get(stem, ())}
        return not origins or bool(origins & self.changed)

    def problem(self, file: str, line: int | None, message: str) -> None:
        if HALF_WRITTEN in message:
            self.unfinished.add(file)
        elif self.is_accounting:
            self.unread[file] = f"Nothing was read from {file} so far. {message}"
        elif self.is_due(file):
            super().problem(file, line, message)

    def pass_over(self, file: str) -> None:
        if file.lower().endswith(ONLY_TABLES) and self.is_due(file):
            self.unread[file] = f"Passed over: {file}"


class Watched:
    def __init__(self, path: Path, leave_out: Path | None = None) -> None:
        self.path = path.resolve()
        self._leave_out = leave_out and leave_out.resolve()
        self._read: dict[str, Stamp] = {}
        self._notes: dict[str, str] = {}
        self._said: set[str] = set()

    def look(self, by_environment: bool = False) -> Round:
        """It costs a listing, and opens no file."""
        found = Round(by_environment=by_environment)
        for path, location in walk(self.path, found) if self.path.exists() else ():
            if path.endswith(DRAFTS + WEIGHTS) or (self._leave_out and location.is_relative_to(self._leave_out)):
                continue
            with suppress(OSError):  # It has just been renamed or deleted.
                if (status := location.stat()).st_size:
                    found.add_file(storable(path), location, (status.st_ino, status.st_size, status.st_mtime_ns))
        found.changed = {path for path, stamp in found.stamps.items() if self._read.get(path) != stamp}
        return found

    def read(self, found: Round, mapping: Mapping) -> Records:
        """The other files are there to be consulted, so that ids, splits and rewards are those of a whole import."""
        with tempfile.TemporaryDirectory(prefix="auditplatform-") as scratch:
            entries = list(_with_whole_rows(found, Path(scratch)))
            with opened(entries, found) as source:
                every = choose(source, mapping)
                found.files.update(file.path for file in every.readers)
                due = {file: reader for file, reader in every.readers.items() if found.is_due(file.path)}
                if due:
                    # No mapping is passed on, since a field that it names may only be missing so far.
                    yield from read_source(source, Choice(due), self.path.name, Mapping())
                found.is_accounting = True
                every.others = [file for file in every.others if found.is_due(file.path)]
                account_for_others(source, every, self.path.name)

    def done(self, found: Round) -> None:
        """Call it once the rollouts are stored. A file that grew meanwhile has another stamp, and is read again."""
        self._read = found.stamps
        self._notes = {path: note for path, note in self._notes.items() if not found.is_due(path)}
        self._notes |= found.unread | {path: f"Waiting for the rest of {path}." for path in found.unfinished}

    def news(self, found: Round) -> Iterator[str]:
        """What has not been said yet. A file is called unfinished or unread only once it has stopped growing."""
        lines = [f"Reward: {rule}" for rule in found.reward_rules] + found.mapping
        lines += [f"Warning: {warning}" for warning in found.warnings]
        lines += [note for path, note in self._notes.items() if not (found.changed and found.is_due(path))]
        lines += map(problem_line, found.problems)
        for line in lines:
            if line not in self._said:
                self._said.add(line)
                yield line


def _with_whole_rows(found: Round, scratch: Path) -> Iterator[tuple[str, Path]]:
    """A table that is cut in its last cell still parses, with 0.7 for 0.75. So its rows count once their line ends."""
    for number, (path, location) in enumerate(found.locations.items()):
        if path in found.changed and path.lower().endswith((".csv", ".tsv")):
            copy = scratch / str(number)
            with suppress(OSError):  # The reader reports it.
                if _copy_whole_lines(location, copy):
                    found.unfinished.add(path)
                if not copy.stat().st_size:
                    continue
                location = copy
        yield path, location


def _copy_whole_lines(source: Path, target: Path) -> bool:
    """Whether part of a line was left over."""
    end = 0
    with source.open("rb") as reading, target.open("wb") as writing:
        while chunk := reading.read(CHUNK):
            if (last := max(chunk.rfind(b"\n"), chunk.rfind(b"\r"))) >= 0:
                end = writing.tell() + last + 1 + chunk.startswith(b"\0", last + 1)  # UTF-16 ends a line with both.
            writing.write(chunk)
        size = writing.tell()
        writing.truncate(end)
    return end < size
