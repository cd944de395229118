from collections.abc import Iterator
from pathlib import Path

from rollouts.formats.record import Record
from rollouts.formats.report import Report


def read_path(path: Path, report: Report) -> Iterator[Record]:
    report.problem(path.name, None, "No rollouts in a known format were found.")
    return iter(())
