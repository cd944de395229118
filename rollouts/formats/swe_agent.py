"""SWE-agent's `.traj`. It holds the run twice; `history` is the one that the model saw."""

from collections.abc import Iterator
from typing import Any

from rollouts.formats import fields, jsonfiles, messages, swe_bench, values
from rollouts.formats.record import Record, Unreadable
from rollouts.formats.source import File
from rollouts.transcript import Text


def detect(file: File) -> bool:
    for row in jsonfiles.first_objects(file)[:1]:
        steps = row.get("trajectory")
        if not isinstance(steps, list) or "info" not in row:
            return False
        if "history" in row or ("environment" in row and all("action" in values.mapping(step) for step in steps)):
            swe_bench.register(file, row)
            return True
    return False


def read(file: File) -> Iterator[Record]:
    return values.convert(file, jsonfiles.rows(file), lambda row: _record(row, file))


def _record(row: dict[str, Any], file: File) -> Record:
    steps, info = fields.listed(row.get("trajectory")), values.mapping(row.get("info"))
    said = [_message(item) for item in fields.listed(row.get("history")) if not item.get("is_demo")]
    if not said:
        for step in steps:
            text = step.get("response") or "\n\n".join(filter(None, [step.get("thought"), step.get("action")]))
            said += [{"role": "assistant", "content": text}, {"role": "tool", "content": step.get("observation")}]
    if not said:
        raise Unreadable("This run has no “history” and no “trajectory”.")
    # The history can stop short of the patch, which is what was graded.
    patch = values.text(info.get("submission"))
    if patch and not any(patch.strip() in part.text for part in _texts(said[-1])):
        said.append({"role": "submission", "content": patch})
    tokens = fields.total([values.mapping(info.get("model_stats")).get("tokens_received")])
    return swe_bench.record(file, row, messages.parse(said), tokens)


def _texts(message: dict[str, Any]) -> list[Text]:
    return [part for part in messages.parts(message.get("content")) if isinstance(part, Text)]


def _message(item: dict[str, Any]) -> dict[str, Any]:
    message = item | {"tool_call_id": next(iter(fields.listed(item.get("tool_call_ids"))), item.get("tool_call_id"))}
    if not item.get("reasoning_content"):
        blocks = fields.listed(item.get("thinking_blocks"))
        message["reasoning_content"] = "\n\n".join(block.get("thinking") or messages.ENCRYPTED for block in blocks)
    return message
