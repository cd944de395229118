"""From files to checked records: makes up missing ids, holds the limits and keeps the report."""

import os
import tempfile
from collections.abc import Generator, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from rollouts.formats import jsonfiles, limits, native
from rollouts.formats.choosing import Choice, Reader, account_for_others, choose
from rollouts.formats.mapping.files import never_seen
from rollouts.formats.mapping.targets import Mapping
from rollouts.formats.record import Record, Unreadable
from rollouts.formats.report import Report, storable
from rollouts.formats.source import File, Source, walk
from rollouts.transcript import Message

Entries = Iterable[tuple[str, Path]]
Records = Generator[Record, None, None]


def read_path(path: Path, report: Report, mapping: Mapping | None = None) -> Records:
    """Every rollout in a file, folder or archive. `report` is complete once they have all been taken."""
    return read_files(walk(path, report), path.resolve().name, report, mapping=mapping)


def read_files(
    entries: Entries, name: str, report: Report, temporary: Path | None = None, mapping: Mapping | None = None
) -> Records:
    """The same for pairs of a relative path and the place where that file is. Archives unpack in `temporary`."""
    with opened(entries, report, temporary) as source:
        mapping = mapping or Mapping()
        yield from read_source(source, choose(source, mapping), name, mapping)


def read_native(rows: Iterable[tuple[int, Any]], name: str, report: Report) -> Records:
    """Native rows that are decoded already, each with its number. They are checked like the lines of a file."""
    with opened([], report) as source:
        reader = Reader("native", lambda file: native.records_of(file, rows))
        yield from read_source(source, Choice({File(source, name, Path(os.devnull)): reader}), name, Mapping())


@contextmanager
def opened(entries: Entries, report: Report, temporary: Path | None = None) -> Iterator[Source]:
    with tempfile.TemporaryDirectory(prefix="auditplatform-", dir=temporary) as scratch:
        yield Source(entries, Path(scratch), report)


def read_source(source: Source, choice: Choice, name: str, mapping: Mapping) -> Records:
    report = source.report
    source.above = source.above or f"{name}/"  # An upload's files are not in their folder.
    total, done = max(1, sum(file.size for file in choice.readers)), 0
    ids = _Ids()
    report.files.update(file.path for file in choice.readers)
    jsonfiles.first_objects.cache_clear()  # It may hold much of a huge rollout.
    for file, reader in choice.readers.items():
        if reader.format not in report.formats:
            report.formats.append(reader.format)
        for record in _read(file, reader, ids):
            report.count(record)
            report.progress = (done + file.size * file.progress) / total
            yield record
            del record  # A huge one must not be held while the next is read.
        done += file.size

    account_for_others(source, choice, name)
    for path in never_seen(source, mapping):
        report.problem(name, None, f"No row has the field “{path}”, which the mapping names.")
    if not report.rollouts and not report.problems:
        report.warn("The log was read, but it holds no rollouts.")


class _Ids:
    """`<step>/<row>`, or `<path>/<row>` without a step or when an earlier file has the same step."""

    def __init__(self) -> None:
        self.owners: dict[tuple[str, int], str] = {}

    def give(self, record: Record) -> None:
        owned = record.step is not None and self.owners.setdefault((record.split, record.step), record.file)
        record.id_is_made_up, record.id_has_path = True, owned != record.file
        record.id = f"{record.file if record.id_has_path else record.step}/{record.row}"


def _read(file: File, reader: Reader, ids: _Ids) -> Iterator[Record]:
    report = file.source.report
    try:
        for record in reader.read(file):
            record.file = file.path
            if not record.id:
                ids.give(record)
            record.id, record.group = storable(record.id), storable(record.group)
            record.scores = {storable(name): score for name, score in record.scores.items()}
            if len(record.id) > limits.ID_LENGTH:
                report.problem(file.path, record.line, f"The id is longer than {limits.ID_LENGTH} characters.")
            elif _too_deep([record.transcript.metadata, *record.transcript.messages]):
                report.problem(file.path, record.line, limits.TOO_DEEP)
            else:
                yield record
            del record
    except Unreadable as error:
        report.problem(file.path, error.line, str(error))
    except OSError as error:
        report.problem(file.path, None, f"This file cannot be read: {error.strerror}.")


def _too_deep(level: list[Any]) -> bool:
    for _ in range(limits.NESTING):
        inner: list[Any] = []
        for value in level:
            if type(value) is Message:
                if value.tool_calls or value.subagents:
                    inner += [call.arguments for call in value.tool_calls]
                    inner += [[agent.messages] for agent in value.subagents]
            elif isinstance(value, dict):
                inner += value.values()
            elif isinstance(value, list):
                inner += value
        if not (level := inner):
            return False
    return True
