"""PostgreSQL's advisory locks, which it lets go of when a process is killed.

Take them in this order, each by environment: `REWARDS`, `MONITORS`, run parts' rows, environments' rows.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from django.db import connection

# The first half of a lock's key; a row's id is the second.
IMPORT = 7301  # Held by the one process that works on an import.
REWARDS = 7302  # Shared by what adds an environment's rollouts; exclusive for what rewrites or deletes them.
REWARD_JOB = 7303  # Held by the one worker that applies an environment's pending reward.
NEW_ENVIRONMENTS = 7304
UPLOAD = 7305  # Held by the one worker that looks at an upload's files.
MONITORS = 7306  # Shared by what stores an environment's flags; exclusive for what changes its monitors.
SCAN = 7307  # Held by the one worker that scans a run part.
MODEL_SCAN = 7308  # Held by the one worker that waits on the language model, so that the others stay free.
LINEAGE = 7309  # Held by whoever links one run to another.


def hold(kind: int, keys: Iterable[int], shared: bool = False) -> None:
    """Wait for each, and keep it until the transaction ends."""
    function = "pg_advisory_xact_lock_shared" if shared else "pg_advisory_xact_lock"
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT {function}(%s, key) FROM unnest(%s::int[]) key", [kind, sorted(keys)])


def try_to_hold(kind: int, key: int) -> bool:
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_try_advisory_xact_lock(%s, %s)", [kind, key])
        return bool(cursor.fetchone()[0])


@contextmanager
def claim(kind: int, key: int) -> Iterator[bool]:
    """Whether it was free. If so, it is kept across transactions until the block ends."""
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_try_advisory_lock(%s, %s)", [kind, key])
        (claimed,) = cursor.fetchone()
    try:
        yield claimed
    finally:
        if claimed and not connection.needs_rollback:
            with connection.cursor() as cursor:
                cursor.execute("SELECT pg_advisory_unlock(%s, %s)", [kind, key])
