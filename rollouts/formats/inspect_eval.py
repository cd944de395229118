"""Inspect's `.eval` log: a zip with a header and, for each sample, one member or a folder of pieces."""

import re
from collections.abc import Iterator
from typing import Any
from zipfile import ZipFile

from rollouts.formats import inspect_chunks, jsontext, limits, values, zips
from rollouts.formats.inspect_sample import Log
from rollouts.formats.record import Record, Unreadable
from rollouts.formats.source import File, natural
from rollouts.formats.unpacking import PastLimit

# The header is written last, so an unfinished log has only the journal.
HEADERS = ("header.json", "_journal/start.json")
PIECES = r"(?:sample|metadata|skeleton|(?:messages|events|calls|attachments)/\w+)\.json"
SAMPLE = re.compile(rf"(samples/.*_epoch_\d+)(?:\.json|/({PIECES}))", re.DOTALL)


def detect(file: File) -> bool:
    if not file.magic.startswith(zips.MAGIC):
        return False
    with zips.open_zip(file.location) as archive:
        return not set(HEADERS).isdisjoint(archive.namelist())


def read(file: File) -> Iterator[Record]:
    report = file.source.report
    with zips.open_zip(file.location) as archive:
        # A sample that was run again is appended under the same name, and the later one counts.
        names = {member.filename for member in zips.files(archive)}
        header = values.mapping(_Members(archive, file).load(next(name for name in HEADERS if name in names)))
        log = Log(values.mapping(header.get("eval")), header.get("status", "started"), report)
        samples: dict[str, list[str]] = {}
        unknown = []
        for name in names:
            if match := SAMPLE.fullmatch(name):
                samples.setdefault(match[1], []).append(match[2] or "")
            elif name.startswith("samples/"):
                unknown.append(name)
        if unknown:
            report.problem(file.path, None, f"Some samples are in a layout that cannot be read: {min(unknown)}.")

        def rows() -> Iterator[tuple[int, Any]]:
            for position, stem in enumerate(sorted(samples, key=natural), 1):
                file.progress = position / len(samples)
                yield position, _Members(archive, file).sample(stem, samples[stem])

        yield from values.convert(file, rows(), log.record)


class _Members:
    """The members of one sample, which share the limit on a rollout's size."""

    def __init__(self, archive: ZipFile, file: File) -> None:
        self.archive = archive
        self.file = file
        self.size = 0

    def sample(self, stem: str, pieces: list[str]) -> Any:
        """One that cannot be read comes as an `Unreadable`, so that it keeps its place."""
        try:
            if "" in pieces:
                return self.load(f"{stem}.json")
            return inspect_chunks.joined(pieces, lambda piece: self.load(f"{stem}/{piece}"))
        except PastLimit:
            raise
        except Unreadable as error:
            return error
        except (TypeError, ValueError):
            return Unreadable(f"{stem}: The pieces of this sample do not fit together.")

    def load(self, name: str) -> Any:
        member = self.archive.getinfo(name)
        self.size += member.file_size
        if self.size > limits.ROLLOUT_BYTES:
            raise Unreadable(f"{name}: {limits.TOO_LARGE}")
        self.file.source.unpacker.spend(member.file_size)
        try:
            return jsontext.decode(b"".join(zips.chunks(self.archive, member)), self.file)
        except Unreadable as error:
            raise Unreadable(f"{name}: {error}") from error
