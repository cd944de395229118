from collections.abc import Iterator
from typing import Protocol

from rollouts.formats import (
    atropos,
    harbor_atif,
    harbor_job,
    inspect_eval,
    inspect_json,
    mini_swe_agent,
    native,
    nemo_gym,
    swe_agent,
    tau_bench,
    trl,
    verifiers,
    verifiers_traces,
    verl,
)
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
    "harbor-job": harbor_job,
    "harbor-atif": harbor_atif,
    "mini-swe-agent": mini_swe_agent,
    "swe-agent": swe_agent,
    "nemo-gym": nemo_gym,
    "verifiers-traces": verifiers_traces,
    "verifiers": verifiers,
    "verl": verl,
    "atropos": atropos,
    "native": native,
}
