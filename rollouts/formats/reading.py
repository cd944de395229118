"""From files to checked records: detects each file's format, makes up missing ids and keeps the report."""

import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from rollouts.formats import jsontext, limits
from rollouts.formats.record import Record, Unreadable
from rollouts.formats.registry import FORMATS
from rollouts.formats.report import Report, storable
from rollouts.formats.source import File, Source, walk
from rollouts.transcript import Message

KNOWN = "The formats are native JSON Lines, TRL completion logs, Inspect logs and tau-bench results."
DATA_ENDINGS = (".jsonl", ".ndjson", ".json", ".parquet", ".eval", ".zip")
LFS_POINTER = b"version https://git-lfs"


def read_path(path: Path, report: Report) -> Iterator[Record]:
    """Every rollout in a file, folder or archive. `report` is complete once they have all been taken."""
    return read_files(walk(path, report), path.resolve().name, report)


def read_files(
    entries: Iterable[tuple[str, Path]], name: str, report: Report, temporary: Path | None = None
) -> Iterator[Record]:
    """The same for pairs of a relative path and the place where that file is. Archives unpack in `temporary`."""
    with tempfile.TemporaryDirectory(prefix="auditplatform-", dir=temporary) as scratch:
        source = Source(entries, Path(scratch), report)
        detected, others = _detect(source)
        detected = [(file, format_name) for file, format_name in detected if not file.claimed]
        total, done = sum(file.size for file, _ in detected), 0
        ids = _Ids()
        environments: set[str] = set()
        for file, format_name in detected:
            if format_name not in report.formats:
                report.formats.append(format_name)
            for record in _read(file, format_name, ids):
                report.count(record)
                report.progress = (done + file.size * file.progress) / total
                if record.environment and len(environments) < 2:
                    environments.add(record.environment)
                yield record
            done += file.size

        if len(environments) > 1:
            report.warn("The rows name more than one environment. All were put into the one chosen for this import.")
        if len(source.files) == 1 and others:
            report.problem(others[0].path, None, _why_unknown(others[0]))
        else:
            for file in others:
                if not file.claimed:
                    report.pass_over(file.path)
        if not detected and not report.problems:
            report.problem(name, None, f"No file here holds rollouts in a known format. {KNOWN}")
        elif not report.rollouts and not report.problems:
            report.warn("The log was read, but it holds no rollouts.")


def _detect(source: Source) -> tuple[list[tuple[File, str]], list[File]]:
    detected, others = [], []
    for file in source.files.values():
        try:
            if file.magic.startswith(LFS_POINTER) and file.path.lower().endswith(DATA_ENDINGS):
                raise Unreadable("This is a Git LFS pointer, not the file itself. Run “git lfs pull” and try again.")
            if found := next((name for name, reader in FORMATS.items() if reader.detect(file)), None):
                detected.append((file, found))
            else:
                others.append(file)
        except Unreadable as error:
            source.report.problem(file.path, error.line, str(error))
        except OSError as error:
            source.report.problem(file.path, None, f"This file cannot be opened: {error.strerror}.")
    return detected, others


def _why_unknown(file: File) -> str:
    if not file.magic.strip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n") and file.size <= len(file.magic):
        return "This file is empty."
    if file.magic[:1] == b"\x80" or b"/data.pkl" in file.magic:
        return "This is a pickle, which can run code and is never loaded. Save the rollouts as JSON Lines."
    if file.magic.startswith((b"\x1f\x8b", b"\x28\xb5\x2f\xfd")):
        return "This file is compressed. Unpack it first, or make a zip of it."
    if found := next(filter(None, jsontext.first_objects(file)), None):
        fields = ", ".join(key[:30] for key in list(found)[:8])
        return f"This JSON has no “messages”, and is in no other known format. Its fields are: {fields}. {KNOWN}"
    if file.magic.lstrip().startswith((b"{", b"[")):
        return f"This file starts like JSON, but not with a valid object. {KNOWN}"
    return f"This file is in no known format. {KNOWN}"


class _Ids:
    """`<step>/<row>`, or `<path>/<row>` without a step or when an earlier file has the same step."""

    def __init__(self) -> None:
        self.owners: dict[tuple[str, int], str] = {}

    def give(self, record: Record) -> None:
        owned = record.step is not None and self.owners.setdefault((record.split, record.step), record.file)
        record.id_has_path = owned != record.file
        record.id = f"{record.file if record.id_has_path else record.step}/{record.row}"


def _read(file: File, format_name: str, ids: _Ids) -> Iterator[Record]:
    report = file.source.report
    try:
        for record in FORMATS[format_name].read(file):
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
    except Unreadable as error:
        report.problem(file.path, error.line, str(error))
    except OSError as error:
        report.problem(file.path, None, f"This file cannot be read: {error.strerror}.")


def _too_deep(level: list[Any]) -> bool:
    for _ in range(limits.NESTING):
        inner: list[Any] = []
        for value in level:
            if isinstance(value, dict):
                inner += value.values()
            elif isinstance(value, list):
                inner += value
            elif isinstance(value, Message):
                inner += [call.arguments for call in value.tool_calls]
                inner += [[agent.messages] for agent in value.subagents]
        if not (level := inner):
            return False
    return True
