"""verl's dumps: `<step>.jsonl`, with the prompt and the output as decoded text."""

import re
from collections.abc import Iterator
from typing import Any

from rollouts.formats import chat_text, fields, jsonfiles, neighbours, values
from rollouts.formats.record import Record, Unreadable
from rollouts.formats.source import File
from rollouts.transcript import Split, Transcript

COLUMNS = {"input", "output", "score", "step"}
STEP_AS_NAME = re.compile(r"(^|/)\d+\.jsonl")
V1_UID = re.compile(r"(.+)_\d+_\d+")  # <sample>_<rollout>_<output>


def detect(file: File) -> bool:
    for row in jsonfiles.first_objects(file):
        if row.keys() >= COLUMNS and isinstance(row["input"], str) and "messages" not in row:
            # A table of someone's own can have these four columns too, but verl writes neither ids nor groups.
            return "gts" in row or bool(STEP_AS_NAME.search(file.path)) or not row.keys() & {"id", "group", "group_id"}
    return False


def read(file: File) -> Iterator[Record]:
    file.source.report.explain_reward("The “score” field, which is the reward before any KL penalty.")
    split: Split = "evaluation" if neighbours.in_evaluation_folder(file) else "training"
    return values.convert(file, jsonfiles.rows(file), lambda row: _record(row, file, split))


def _record(row: dict[str, Any], file: File, split: Split) -> Record:
    if row.get("input") is None or row.get("output") is None:
        raise Unreadable("This row has no “input” or no “output”.")
    step = values.whole(row.get("step"), "step")
    uid = values.label(row.get("uid"), "uid")
    sample = parts[1] if (parts := V1_UID.fullmatch(uid)) else uid
    said, was_split = chat_text.conversation(row["input"], row["output"], file.source.report)
    others = {name: value for name, value in row.items() if name not in COLUMNS}
    reference, explanation = fields.take_reference(others), fields.take_explanation(others)
    others.pop("gts", None)
    others.pop("uid", None)
    scores = fields.take_scores(others)
    others |= {"uid": uid} | ({"input": row["input"], "output": row["output"]} if was_split else {})
    return Record(
        split=split,
        step=step,
        group=f"{step}/{sample or fields.fingerprint(row['input'])}",
        reward=fields.score(row.get("score"), "score"),
        scores=scores,
        environment=values.text(row.get("data_source")),
        transcript=Transcript(said, reference=reference, explanation=explanation, metadata=fields.filled(others)),
    )
