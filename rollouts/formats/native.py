"""The product's own format: one rollout a line, of which only `messages` is required."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

import msgspec

from rollouts.formats import jsonfiles, jsontext, messages, values
from rollouts.formats.record import Record, Unreadable
from rollouts.formats.source import File
from rollouts.transcript import Message, Split, Transcript

FIELDS = {
    *("id", "environment", "split", "step", "group", "reward", "scores", "advantage", "tokens", "tokens_estimated"),
    *("system", "messages", "error", "reference", "explanation", "metadata"),
}
SPLITS: dict[str, Split] = {
    **dict.fromkeys(["", "training", "train"], "training"),
    **dict.fromkeys(["evaluation", "eval", "validation", "valid", "val", "dev", "test"], "evaluation"),
}
LOOKALIKES = {
    "reward": re.compile(r"(.*[ _./-])?(rewards?|scores?)([ _./-].*)?|return|grade|(is_)?correct", re.IGNORECASE),
    "step": re.compile(r"iter(ation)?|(global|train|training)[ _]?step", re.IGNORECASE),
    "group": re.compile(r"group_(id|idx|index)", re.IGNORECASE),
}
ANSWERS = {"response", "completion", "output"}
PROMPTS = {"prompt", "question", "instruction", "input"}


def detect(file: File) -> bool:
    rows = [row for row in jsonfiles.first_objects(file) if "messages" in row]
    return bool(rows) and not _needs_mapping(rows)


def _needs_mapping(rows: list[dict[str, Any]]) -> bool:
    """Whether a number, the task or the answer is under another name, and would be missing if read as native."""
    others = [(key, value) for row in rows for key, value in row.items() if key not in FIELDS and value is not None]
    inner = [(key, value) for _, outer in others for key, value in values.mapping(outer).items()]
    for field, names in LOOKALIKES.items():
        if not any(field in row for row in rows) and any(names.fullmatch(key) for key, _ in others + inner):
            return True
    return any(map(_has_turns_elsewhere, rows))


def _has_turns_elsewhere(row: dict[str, Any]) -> bool:
    said = row["messages"]
    if not isinstance(said, list) or not said:
        return False
    first, last = values.mapping(said[0]), values.mapping(said[-1])
    return (
        ("role" not in first and bool(first.keys() & {"from", "speaker"}))
        or (first.get("role") == "assistant" and any(row.get(name) for name in PROMPTS))
        or (last.get("role") in ("user", "system") and bool(ANSWERS.intersection(row)))
    )


def read(file: File) -> Iterator[Record]:
    return records_of(file, jsonfiles.rows(file))


def records_of(file: File, rows: Iterable[tuple[int, Any]]) -> Iterator[Record]:
    report = file.source.report
    explained = False

    def to_record(row: dict[str, Any]) -> Record:
        nonlocal explained
        others = {}
        if not row.keys() <= FIELDS:
            others = {key: value for key, value in row.items() if key not in FIELDS}
            for field, names in LOOKALIKES.items():
                for name in () if field in row else filter(names.fullmatch, others):
                    report.warn(f"“{name}” was kept as metadata. If it is the {field}, name it “{field}”.")
        record = _record(row, others)
        if record.reward is not None and not explained:
            report.explain_reward("The “reward” field.")
            explained = True
        return record

    return values.convert(file, rows, to_record)


def _record(row: dict[str, Any], others: dict[str, Any]) -> Record:
    raw = _unquoted(_present(row.get("messages")))
    if raw is None or (not raw and not row.get("error")):
        raise Unreadable("This rollout has no “messages”.")
    if not isinstance(raw, list):
        raise Unreadable(f"“messages” must be a list of messages, not {values.shown(raw)}.")
    system = [Message("system", messages.parts(row["system"]))] if _present(row.get("system")) else []

    split = SPLITS.get(values.label(row.get("split"), "split").lower())
    if split is None:
        raise Unreadable(f"“split” must be “training” or “evaluation”, not {values.shown(row['split'])}.")
    scores = _unquoted(_present(row.get("scores"))) or {}
    if not isinstance(scores, dict):
        raise Unreadable(f"“scores” must be an object of named numbers, not {values.shown(scores)}.")
    metadata = _present(row.get("metadata")) or {}
    if not isinstance(metadata, dict):
        metadata = {"metadata": metadata}

    return Record(
        id=values.label(row.get("id"), "id"),
        environment=values.label(row.get("environment"), "environment"),
        split=split,
        step=values.whole(row.get("step"), "step"),
        group=values.label(row.get("group"), "group"),
        reward=values.number(row.get("reward"), "reward"),
        scores={name: values.number(value, f"scores.{name}") for name, value in scores.items()},
        advantage=values.number(row.get("advantage"), "advantage"),
        tokens=values.whole(row.get("tokens"), "tokens"),
        tokens_estimated=row.get("tokens_estimated") in (True, "true", "True", "TRUE", "1"),
        transcript=Transcript(
            system + messages.parse(raw),
            error=values.text(row.get("error") or None),
            reference=values.text(row.get("reference")),
            explanation=values.text(row.get("explanation")),
            metadata=others | metadata,
        ),
    )


def _present(value: Any) -> Any:
    return None if values.is_nan(value) else value


def _unquoted(value: Any) -> Any:
    """Data frames write a list or an object as a string of JSON."""
    return jsontext.decode(value) if isinstance(value, str) and value.lstrip().startswith(("[", "{")) else value


def write(record: Record) -> bytes:
    """One line, without its ending, that `read` turns back into the same record."""
    transcript = record.transcript
    row = {
        "id": record.id,
        "environment": record.environment,
        "split": record.split,
        "step": record.step,
        "group": record.group or None,
        "reward": record.reward,
        "scores": record.scores,
        "tokens": record.tokens,
        "messages": [messages.write(message) for message in transcript.messages],
        "metadata": transcript.metadata,
    }
    notes = {"error": transcript.error, "reference": transcript.reference, "explanation": transcript.explanation}
    row |= {key: value for key, value in notes.items() if value}
    if record.advantage is not None:
        row["advantage"] = record.advantage
    if record.tokens_estimated:
        row["tokens_estimated"] = True
    return msgspec.json.encode(row)
