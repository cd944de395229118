"""tau-bench's results: an array of trials, each an OpenAI chat with a simulated user."""

from collections.abc import Iterator
from typing import Any

from rollouts.formats import fields, jsonfiles, messages, values
from rollouts.formats.record import Record, Unreadable
from rollouts.formats.source import File
from rollouts.transcript import Transcript


def detect(file: File) -> bool:
    return any({"task_id", "traj"} <= row.keys() for row in jsonfiles.first_objects(file))


def read(file: File) -> Iterator[Record]:
    file.source.report.explain_reward("The “reward” field.")
    return values.convert(file, jsonfiles.rows(file), lambda row: _record(row, file.path))


def _record(row: dict[str, Any], path: str) -> Record:
    if not isinstance(row.get("traj"), list):
        raise Unreadable("This trial has no list of messages under “traj”.")
    info = values.mapping(row.get("info"))
    task = values.mapping(info.get("task"))
    checks = values.mapping(values.mapping(info.get("reward_info")).get("info"))
    expected = {key: task[key] for key in ("actions", "outputs") if task.get(key)}
    task_id, trial = values.label(row.get("task_id"), "task_id"), values.label(row.get("trial"), "trial")
    error = values.text(info.get("error"))
    return Record(
        # Every log numbers its tasks from 0 and names neither model nor domain, so only the path tells two apart.
        id=f"{path}/{task_id}/{trial}" if task_id and trial else "",
        group=f"{path}/{task_id}" if task_id else "",
        id_has_path=True,
        split="evaluation",
        reward=values.number(row.get("reward"), "reward"),
        scores=fields.take_scores(dict(checks)),
        transcript=Transcript(
            messages.parse(row["traj"]),
            error=error or ("" if row["traj"] else "The trial has no messages."),
            reference=values.text(expected or None),
            metadata={"task_id": row.get("task_id"), "trial": row.get("trial")} | info,
        ),
    )
