"""Inspect's `.eval` log: a zip with a header and one member per sample."""

import re
from collections.abc import Iterator
from typing import Any
from zipfile import ZipFile

from rollouts.formats import jsontext, limits, values, zips
from rollouts.formats.inspect_sample import Log
from rollouts.formats.record import Record, Unreadable
from rollouts.formats.source import File, natural

# The header is written last, so an unfinished log has only the journal.
HEADERS = ("header.json", "_journal/start.json")
SAMPLE = re.compile(r"samples/.*_epoch_\d+\.json", re.DOTALL)


def detect(file: File) -> bool:
    if not file.magic.startswith(zips.MAGIC):
        return False
    with zips.open_zip(file.location) as archive:
        return not set(HEADERS).isdisjoint(archive.namelist())


def read(file: File) -> Iterator[Record]:
    report = file.source.report
    with zips.open_zip(file.location) as archive:
        # A sample that was run again is appended under the same name, and the later one counts.
        names = set(archive.namelist())
        header = _member(archive, next(name for name in HEADERS if name in names), file)
        log = Log(values.mapping(values.mapping(header).get("eval")), report)
        inside = {name for name in names if name.startswith("samples/") and not name.endswith("/")}
        samples = sorted(filter(SAMPLE.fullmatch, inside), key=natural)
        if unknown := inside.difference(samples):
            report.problem(
                file.path, None, f"Some samples are in a layout that cannot be read, such as {min(unknown)}."
            )

        def rows() -> Iterator[tuple[int, Any]]:
            for position, name in enumerate(samples, 1):
                file.progress = position / len(samples)
                try:
                    sample = _member(archive, name, file)
                except Unreadable as error:
                    sample = error
                yield position, sample

        yield from values.convert(file, rows(), log.record)


def _member(archive: ZipFile, name: str, file: File) -> Any:
    member = archive.getinfo(name)
    try:
        if member.file_size > limits.ROLLOUT_BYTES:
            raise Unreadable(limits.TOO_LARGE)
        return jsontext.decode(b"".join(zips.chunks(archive, member)), file)
    except Unreadable as error:
        raise Unreadable(f"{name}: {error}") from error
