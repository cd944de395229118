from collections.abc import Iterator
from typing import Protocol

from rollouts.formats import inspect_eval, inspect_json, native, tau_bench, trl
from rollouts.formats.record import Record
from rollouts.formats.source import File


class Format(Protocol):
    """A module with these two functions. Either may raise `Unreadable`, which is reported against the file."""

    def detect(self, file: File) -> bool:
        """From the content. Every file is detected before any is read."""

    def read(self, file: File) -> Iterator[Record]: ...


# The first match wins. Many formats have a `messages` field, so the native one comes last.
FORMATS: dict[str, Format] = {
    "trl": trl,
    "inspect-eval": inspect_eval,
    "inspect-json": inspect_json,
    "tau-bench": tau_bench,
    "native": native,
}
