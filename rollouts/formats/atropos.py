"""Atropos's scored groups: a line is a group, with one list for each field and one place in each for a rollout."""

import base64
import binascii
from collections.abc import Iterator
from typing import Any

from rollouts.formats import chat_text, fields, jsonfiles, messages, neighbours, values
from rollouts.formats.record import Record, Unreadable
from rollouts.formats.source import File
from rollouts.transcript import Image, Message, Transcript

OWN = {"messages", "scores", "tokens", "masks", "advantages", "images"}
ROLES: dict[Any, str] = {"agent": "assistant", "environment": "user"}
UNTRAINED = -100


def detect(file: File) -> bool:
    for row in jsonfiles.first_objects(file):
        if isinstance(row.get("scores"), list):
            each = fields.listed(row.get("messages"))
            return {"tokens", "masks"} <= row.keys() or (bool(each) and isinstance(each[0], list | str))
    return False


def read(file: File) -> Iterator[Record]:
    file.source.report.explain_reward("Each rollout's entry in “scores”.")
    return values.convert(file, fields.spread(jsonfiles.rows(file), _members), lambda one: _record(one, file.path))


def _members(position: int, row: dict[str, Any]) -> list[dict[str, Any]]:
    said, scores = fields.listed(row.get("messages")), fields.listed(row.get("scores"))
    if not said:
        raise Unreadable("This group has no “messages”. Set “include_messages” in Atropos, or it saves only token ids.")
    if len(said) != len(scores):
        raise Unreadable(f"This group has {len(said)} conversations but {len(scores)} scores.")
    return [
        {
            name: value[index] if isinstance(value, list) and len(value) == len(said) else value
            for name, value in row.items()
            # Values for each token say nothing to a reader, and are most of the file.
            if name != "tokens" and "logprobs" not in name and "token_ids" not in name
        }
        | {"place": (position, index)}
        for index in range(len(said))
    ]


def _record(one: dict[str, Any], path: str) -> Record:
    position, index = one.pop("place")
    others = {name: value for name, value in one.items() if name not in OWN}
    raw = one["messages"]
    if not isinstance(raw, str):
        turns = [raw] if isinstance(raw, dict) else raw
        said = messages.parse([turn | {"role": ROLES.get(turn.get("role"), turn.get("role"))} for turn in turns])
        if any(turn.get("reward") is not None for turn in turns):
            others["turn_rewards"] = [turn.get("reward") for turn in turns]
    elif split := chat_text.whole(raw):
        said, others["text"] = split, raw
    else:
        said = messages.parse(raw, "assistant")
    if picture := _picture(one.get("images")):
        said.insert(0, Message("user", [picture]))
    reference, explanation = fields.take_reference(others), fields.take_explanation(others)
    masks = fields.listed(one.get("masks"))
    return Record(
        id=f"{path}/{position}/{index}",
        id_has_path=True,
        group=f"{path}/{position}",
        reward=values.number(one["scores"], "scores"),
        advantage=fields.advantage(one.get("advantages")),
        tokens=len(masks) - masks.count(UNTRAINED) - masks.count(str(UNTRAINED)) or None,
        transcript=Transcript(said, reference=reference, explanation=explanation, metadata=fields.filled(others)),
    )


def _picture(data: Any) -> Image | None:
    try:
        media_type = neighbours.picture_type(base64.b64decode(data[:24])) if isinstance(data, str) else ""
    except (binascii.Error, ValueError):
        return None
    return Image(media_type, data) if media_type else None
