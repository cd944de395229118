"""Small files in each format, and a way to read them without a database."""

import json
import zipfile
from pathlib import Path

from rollouts.formats import Record, Report, read_path
from rollouts.transcript import Text


def row(answer: str = "Four.", **fields) -> dict:
    return {"messages": [{"role": "user", "content": "2 + 2?"}, {"role": "assistant", "content": answer}], **fields}


def lines(*rows: dict | str) -> str:
    return "".join(f"{each if isinstance(each, str) else json.dumps(each, ensure_ascii=False)}\n" for each in rows)


def write(path: Path, content: str | bytes) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def write_zip(path: Path, members: dict[str, str | bytes]) -> Path:
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


def inspect_log(*samples: dict, **spec) -> dict:
    spec = {"task": "sums", "task_id": "t1", "run_id": "r1", "created": "2026-01-01", "model": "m", **spec}
    return {"version": 2, "status": "success", "eval": spec, "samples": list(samples)}


def inspect_sample(id: int | str = 1, value="C", **fields) -> dict:
    return {"id": id, "epoch": 1, "target": "4", "scores": {"match": {"value": value}}, **row(), **fields}


def read(path: Path) -> tuple[list[Record], Report]:
    report = Report()
    return list(read_path(path, report)), report


def places(report: Report) -> list[tuple[str, int | None]]:
    return [(problem.file, problem.line) for problem in report.problems]


def turns(record: Record) -> list[tuple[str, str]]:
    """Each message's role and plain text."""
    return [
        (message.role, "".join(part.text for part in message.content if isinstance(part, Text)))
        for message in record.transcript.messages
    ]
