"""Reading through a mapping, with no database."""

from pathlib import Path

from rollouts.formats import Mapping, Record, Report, read_path


def read(path: Path, mapping: Mapping | None = None) -> tuple[list[Record], Report]:
    report = Report()
    return list(read_path(path, report, mapping)), report


def said(record: Record) -> list[tuple[str, str]]:
    return [(each.role, "|".join(part.text for part in each.content)) for each in record.transcript.messages]


def summary(records: list[Record]) -> list[tuple]:
    return [(*(text for _, text in said(record)), record.reward, record.step) for record in records]
