"""verifiers' `results.jsonl`, and the same rows as prime-rl saved them under `step_<n>/`."""

import contextlib
import re
from collections.abc import Iterator
from typing import Any

from rollouts.formats import chat_text, fields, jsonfiles, neighbours, values
from rollouts.formats.record import Record, Unreadable
from rollouts.formats.source import File
from rollouts.transcript import Split, Transcript

OWN = {"prompt", "completion", "reward", "advantage", "error", "metrics", "info"}
LABELS = {"id", "example_id", "task", "env_name"}
TELLTALES = {"generation_ms", "scoring_ms", "timing", "stop_condition", "is_truncated"}
MISNUMBERED = "In some files the ids do not follow the tasks, so rollouts were grouped by prompt, answer and info."
PRIME_RL = re.compile(r"(?:^|/)step_(\d+)/(train|eval)_rollouts[^/]*$")


def detect(file: File) -> bool:
    for row in jsonfiles.first_objects(file):
        if {"prompt", "completion", "reward"} <= row.keys():
            if _environment(file):
                file.claim("metadata.json")
                return True
            # Many tables have those three columns, so it takes more of verifiers' own, and none that it never writes.
            if row.keys() & {"step", "iteration", "global_step", "group", "group_id"} and not _in_training(file):
                return False
            if row.get("task") == "default":
                return True
            return bool(row.keys() & {"id", "example_id"}) and bool(
                row.keys() & TELLTALES or ("task" in row and (isinstance(row["prompt"], list) or "example_id" in row))
            )
    return False


def _environment(file: File) -> str:
    """Nothing else is taken from `metadata.json`: its counts and means can disagree with the rows."""
    about = neighbours.optional(neighbours.find(file, "metadata.json"))
    return values.text(about.get("env_id") or about.get("env")) if "model" in about else ""


def _in_training(file: File) -> re.Match[str] | None:
    return PRIME_RL.search(neighbours.full_path(file))


def read(file: File) -> Iterator[Record]:
    file.source.report.explain_reward("The “reward” field.")
    named, place = _environment(file), _in_training(file)
    step = int(place[1]) if place else None
    split: Split = "training" if place and place[2] == "train" else "evaluation"
    misnumbered = _misnumbered(file)

    def to_record(row: dict[str, Any]) -> Record:
        example = "" if misnumbered else values.label(row.get("example_id", row.get("id")), "example_id")
        return _record(row, file, named, split, step, example or _task(row))

    return values.convert(file, jsonfiles.rows(file), to_record)


def _task(row: dict[str, Any]) -> str:
    return fields.fingerprint([row.get(name) for name in ("prompt", "answer", "info")])


def _misnumbered(file: File) -> bool:
    """Some versions worked `id` out from the row's position, as if a group's rows were adjacent when they were not."""
    if any("example_id" in row or "id" not in row for row in jsonfiles.first_objects(file)):
        return False
    pairs: set[tuple[str, str]] = set()
    with contextlib.suppress(Unreadable):  # Reported when the rows are read.
        pairs.update(
            (values.text(row.get("id")), _task(row)) for _, row in jsonfiles.rows(file) if isinstance(row, dict)
        )
    # Either alone is ordinary: a simulated user varies one task's prompt, and a data set can repeat a task.
    found = len({name for name, _ in pairs}) < len(pairs) > len({task for _, task in pairs})
    if found:
        file.source.report.warn(MISNUMBERED)
    return found


def _record(row: dict[str, Any], file: File, named: str, split: Split, step: int | None, example: str) -> Record:
    if not row.keys() & {"prompt", "completion", "error"}:
        raise Unreadable("This row has no “prompt” and no “completion”.")
    said, was_split = chat_text.conversation(row.get("prompt"), row.get("completion"), file.source.report)
    others = {name: value for name, value in row.items() if name not in OWN and name not in LABELS}
    info = _info(row.get("info"))
    reference = fields.take_reference(others) or fields.take_reference(info)
    explanation = fields.take_explanation(others)
    metrics = values.mapping(row.get("metrics"))
    others |= metrics
    scores = fields.take_scores(others)
    others |= {name: row.get(name) for name in sorted(LABELS)} | {"info": info}
    if was_split:
        others |= {"prompt": row["prompt"], "completion": row["completion"]}

    reward = values.number(row.get("reward"), "reward")
    if row.get("error") and not reward and not scores and not metrics:
        reward = None  # The writer's default for a rollout that failed before it was scored.
    task = values.label(row.get("task"), "task") if step is not None else ""
    environment = values.text(row.get("env_name")) or named or ("" if task == "default" else task)
    scope = [file.path, values.text(row.get("env_name"))] if step is None else [str(step), environment]
    return Record(
        split=split,
        step=step,
        # Each file and each environment numbers its examples from 0.
        group="/".join(filter(None, [*scope, example])),
        reward=reward,
        scores=scores,
        advantage=values.number(row.get("advantage"), "advantage"),
        tokens=fields.total([values.mapping(row.get("token_usage")).get("output_tokens")]),
        environment=environment,
        transcript=Transcript(
            said,
            error=_why_it_stopped(row),
            reference=reference,
            explanation=explanation,
            metadata=fields.filled(others),
        ),
    )


def _info(info: Any) -> dict[str, Any]:
    return dict(info) if isinstance(info, dict) else fields.filled({"info": info})


def _why_it_stopped(row: dict[str, Any]) -> str:
    if error := row.get("error"):
        known = values.mapping(error)
        return values.text(known.get("error_chain_repr") or known.get("message") or error)
    if row.get("is_truncated") is True:
        return "The output was cut at the token limit."
    return "" if row.get("completion") else "The file holds no completion for this rollout."
