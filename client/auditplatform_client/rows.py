"""A trainer's rollouts as lines of native JSON, each with the id that it keeps through every retry."""

from __future__ import annotations

import json
import math
import uuid
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from auditplatform_client.sender import BATCH_BYTES, BATCH_ROWS


def line_of(rollout: Mapping[str, Any], environment: str) -> bytes:
    row = {**rollout, "environment": environment}
    given = row.get("id")
    if given is None or not str(given).strip() or (isinstance(given, float) and not math.isfinite(given)):
        row["id"] = uuid.uuid4().hex
    try:
        return json.dumps(row, default=plain).encode()
    except (TypeError, ValueError, RecursionError) as error:
        # Training goes on. Without `messages` the server refuses the row, which is then kept and reported.
        unreadable = {"id": str(row["id"]), "environment": environment, "not_json": f"{error}: {rollout!r}"}
        return json.dumps(unreadable).encode()


def plain(value: Any) -> Any:
    """Tensors and arrays give their numbers, and the message objects of API libraries their fields."""
    for method in ("tolist", "model_dump"):
        if hasattr(value, method):
            return getattr(value, method)()
    return dict(value) if isinstance(value, Mapping) else str(value)


def in_files(lines: Iterable[bytes]) -> Iterator[bytes]:
    """None is larger than a batch, unless one rollout is."""
    held: list[bytes] = []
    size = 0
    for line in lines:
        if held and (len(held) == BATCH_ROWS or size + len(line) > BATCH_BYTES):
            yield b"".join(held)
            held, size = [], 0
        held.append(line + b"\n")
        size += len(line)
    if held:
        yield b"".join(held)
