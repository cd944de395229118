"""A run part's rollouts in order of arrival, at a cost that follows the batch and not the run."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple
from uuid import UUID

from django.db import transaction
from django.db.models import OuterRef, Subquery

from rollouts import lookups
from rollouts.models import Rollout, RunPart, StoredTranscript

BODIES_AT_ONCE = 100


class Arrival(NamedTuple):
    id: int
    public_id: UUID
    split: str
    step: int | None
    group: str


@transaction.atomic
def after(part: RunPart, key: int, count: int) -> list[Arrival]:
    with lookups.by_index() as cursor:
        cursor.execute(
            """
            SELECT id, public_id, split, step, "group" FROM rollouts_rollout
            WHERE part_id BETWEEN %(part)s AND %(part)s AND (part_id, id) > (%(part)s, %(key)s)
            ORDER BY part_id, id LIMIT %(count)s
            """,
            {"part": part.pk, "key": key, "count": count},
        )
        return [Arrival(*row) for row in cursor.fetchall()]


def bodies(keys: Sequence[int]) -> Iterator[tuple[int, bytes]]:
    """In the order given. One that was removed meanwhile is empty."""
    for start in range(0, len(keys), BODIES_AT_ONCE):
        chunk = keys[start : start + BODIES_AT_ONCE]
        found = dict(StoredTranscript.objects.filter(rollout__in=chunk).values_list("rollout", "body"))
        yield from ((key, bytes(found.get(key, b""))) for key in chunk)


def newest() -> Subquery:
    """For a query of run parts: the id of the last rollout. Its range and order ask for one index: see `lookups`."""
    rollouts = Rollout.objects.filter(part__gte=OuterRef("pk"), part__lte=OuterRef("pk")).order_by("-part_id", "-id")
    return Subquery(rollouts.values("pk")[:1])
