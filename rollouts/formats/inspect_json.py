"""Inspect's `.json` log: one object, whose samples are read one at a time."""

from collections.abc import Iterator
from typing import Any

from rollouts.formats import jsonfiles, spelling, values
from rollouts.formats.inspect_sample import Log
from rollouts.formats.record import Record, Unreadable
from rollouts.formats.source import File


def detect(file: File) -> bool:
    for log in jsonfiles.first_objects(file)[:1]:
        spec = values.mapping(log.get("eval"))
        return {"task", "model"} <= spec.keys() or {"version", "status", "eval"} <= log.keys()
    return False


def read(file: File) -> Iterator[Record]:
    header = jsonfiles.first_objects(file)[0]
    if not isinstance(header.get("eval"), dict):
        raise Unreadable("This Inspect log is damaged or cut short in its “eval” section.")
    log = Log(header["eval"], header.get("status"), file.source.report)
    return values.convert(file, _samples(file), log.record)


def _samples(file: File) -> Iterator[tuple[int, Any]]:
    """Reads to the file's end, so that a log that breaks off is reported wherever it does."""
    with jsonfiles.document(file) as cursor:
        for key in cursor.keys():  # noqa: SIM118
            if cursor.peek() != "[":
                cursor.value()
                continue
            for line, item in cursor.items():
                if spelling.key(key) == "samples":
                    yield line, spelling.row(item)
        if cursor.peek() not in ("", "`"):
            raise Unreadable("There is more after the end of this log, which was not read.", cursor.line)
