from collections.abc import Iterator

from django.db.models import QuerySet

from rollouts.formats import Record, native
from rollouts.models import Rollout
from rollouts.transcript import unpack


def native_lines(rollouts: QuerySet[Rollout]) -> Iterator[bytes]:
    """In import order. An advantage that came from the group is left out, since importing works it out again."""
    rows = rollouts.order_by("id").values_list(
        *("source_id", "part__environment__slug", "split", "step", "group", "reward", "scores", "tokens"),
        *("file_advantage", "stored__body"),
        named=True,
    )
    for row in rows.iterator(chunk_size=200):
        yield native.write(
            Record(
                id=row.source_id,
                environment=row.part__environment__slug,
                split="evaluation" if row.split == "evaluation" else "training",
                step=row.step,
                group=row.group,
                reward=row.reward,
                scores=row.scores,
                tokens=row.tokens,
                advantage=row.file_advantage,
                transcript=unpack(bytes(row.stored__body)),
            )
        )
