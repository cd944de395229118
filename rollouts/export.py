"""Stored rollouts as native JSON Lines, from which an import gives the same rollouts."""

from collections.abc import Iterator
from typing import Any

from django.db.models import QuerySet
from django.db.models.functions import Length

from rollouts.formats import Record, native
from rollouts.models import Rollout, RunPart, StoredTranscript
from rollouts.reward.rule import Rule
from rollouts.rows import ORIGINAL_ADVANTAGE, ORIGINAL_REWARD
from rollouts.transcript import unpack

CHUNK_ROWS = 500
CHUNK_BYTES = 8 * 1024 * 1024


def native_lines(rollouts: QuerySet[Rollout]) -> Iterator[bytes]:
    """In import order."""
    rows = rollouts.order_by("id").values_list(
        *("id", "part_id", "source_id", "source_environment", "split", "step", "group", "scores"),
        *("reward", "advantage", "file_reward", "file_advantage", "tokens", "tokens_estimated"),
        Length("stored__body"),
        named=True,
    )
    parts: dict[int, RunPart] = {}
    for chunk in _chunks(rows.iterator(chunk_size=2000)):
        stored = StoredTranscript.objects.filter(rollout__in=[row.id for row in chunk])
        bodies = dict(stored.values_list("rollout", "body"))
        for row in chunk:
            if row.part_id not in parts:
                parts[row.part_id] = RunPart.of_any_purpose.select_related("environment").get(pk=row.part_id)
            yield native.write(_record(row, parts[row.part_id], bytes(bodies.pop(row.id))))


def _chunks(rows: Iterator[Any]) -> Iterator[list[Any]]:
    chunk, size = [], 0
    for row in rows:
        chunk.append(row)
        size += row[-1]
        if len(chunk) >= CHUNK_ROWS or size >= CHUNK_BYTES:
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk


def _record(row: Any, part: RunPart, body: bytes) -> Record:
    # An advantage that came from the group is left out, since importing works it out again.
    advantage, scores = row.file_advantage, row.scores
    if not Rule.of(part.environment).follows_file:
        advantage = row.advantage
        originals = {ORIGINAL_REWARD: row.file_reward} if row.file_reward != row.reward else {}
        originals |= {ORIGINAL_ADVANTAGE: row.file_advantage} if row.file_advantage is not None else {}
        scores = originals | scores
    # Where one part holds the rows of several environments, the slug would no longer tell them apart.
    is_mixed = len(part.source_environments) > 1
    return Record(
        id=row.source_id,
        environment=row.source_environment if is_mixed and row.source_environment else part.environment.slug,
        split="evaluation" if row.split == "evaluation" else "training",
        step=row.step,
        group=row.group,
        reward=row.reward,
        scores=scores,
        tokens=row.tokens,
        tokens_estimated=row.tokens_estimated,
        advantage=advantage,
        transcript=unpack(body),
    )
