"""mini-swe-agent's `.traj.json`: OpenAI messages, or Responses items, that end with the role `exit`."""

from collections.abc import Iterator
from typing import Any

from rollouts.formats import fields, jsonfiles, messages, responses, swe_bench, values
from rollouts.formats.record import Record, Unreadable
from rollouts.formats.source import File


def detect(file: File) -> bool:
    for row in jsonfiles.first_objects(file)[:1]:
        named = values.text(row.get("trajectory_format")).startswith("mini-swe-agent")
        if named or ("messages" in row and {"exit_status", "model_stats"} <= values.mapping(row.get("info")).keys()):
            swe_bench.register(file, row)
            return True
    return False


def read(file: File) -> Iterator[Record]:
    return values.convert(file, jsonfiles.rows(file), lambda row: _record(row, file))


def _record(row: dict[str, Any], file: File) -> Record:
    if not isinstance(row.get("messages"), list):
        raise Unreadable("This run has no list of “messages”.")
    said, tokens = [], []
    for item in row["messages"]:
        extra = values.mapping(item.get("extra"))
        usage = values.mapping(values.mapping(extra.get("response") or item).get("usage"))
        tokens.append(usage.get("completion_tokens", usage.get("output_tokens")))
        if item.get("role") == "exit":
            if patch := extra.get("submission", item.get("content")):
                said.append({"role": "submission", "content": patch})
        elif item.get("object") == "response":
            said += responses.as_chat(fields.listed(item.get("output")))
        else:
            message = item if "role" in item else responses.as_chat([item])[0]
            said.append(message | {"error": _failure(extra)} if message["role"] == "tool" else message)
    return swe_bench.record(file, row, messages.parse(said), fields.total(tokens))


def _failure(extra: dict[str, Any]) -> str:
    code = extra.get("returncode")
    return values.text(extra.get("exception_info")) or (f"The command exited with code {code}." if code else "")
