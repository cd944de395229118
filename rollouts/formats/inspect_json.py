"""Inspect's `.json` log: one object, whose samples are read one at a time."""

from collections.abc import Iterator

from rollouts.formats import jsontext, values
from rollouts.formats.inspect_sample import Log
from rollouts.formats.record import Record
from rollouts.formats.source import File


def detect(file: File) -> bool:
    for log in jsontext.first_objects(file)[:1]:
        # A long list of sample ids can push the end of `eval` out of sight.
        return {"task", "model"} <= values.mapping(log.get("eval")).keys() or {
            "version",
            "status",
            "eval",
        } <= log.keys()
    return False


def read(file: File) -> Iterator[Record]:
    specs = [cursor.value() for cursor in _member(file, "eval")]
    log = Log(values.mapping(specs[0] if specs else None), file.source.report)
    for cursor in _member(file, "samples"):
        if cursor.peek() == "[":
            yield from values.convert(file, cursor.items(), log.record)


def _member(file: File, wanted: str) -> Iterator[jsontext.Cursor]:
    """A cursor at the value of one top-level key, if it is there. The file stays open until the loop ends."""
    with file.text() as stream:
        cursor = jsontext.Cursor(stream, file)
        for key in cursor.keys():  # noqa: SIM118
            if key == wanted:
                yield cursor
                return
            cursor.value()
