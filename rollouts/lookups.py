"""Look-ups whose cost must follow the batch, and not the size of the run.

The planner takes a new run part to be empty, and would scan all of it for each look-up. So each one asks for an
order that only one index gives, with BETWEEN where an equals sign would make that order free. Every other way
to answer is switched off.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import msgspec
from django.db import connection
from django.db.backends.utils import CursorWrapper

SWITCHED_OFF = [
    "enable_sort",
    "enable_incremental_sort",
    "enable_seqscan",
    "enable_hashjoin",
    "enable_mergejoin",
    "jit",
]

BY_ID = """
    SELECT * FROM rollouts_rollout
    WHERE part_id = %(part)s AND split = wanted.split AND source_id BETWEEN wanted.id AND wanted.id
    ORDER BY source_id LIMIT 1
"""
SINCE = """
    SELECT split, step, "group" FROM rollouts_rollout
    WHERE part_id BETWEEN %(part)s AND %(part)s AND id >= %(first)s ORDER BY part_id, id
"""
_MEMBERS = """
    SELECT id, reward, advantage, file_advantage, source_environment FROM rollouts_rollout
    WHERE part_id = %(part)s AND {step} AND "group" BETWEEN wanted."group" AND wanted."group"
        AND split || '' = wanted.split
    ORDER BY step, "group"
"""
BY_GROUP = (
    f"({_MEMBERS.format(step='step = wanted.step')}) "
    f"UNION ALL ({_MEMBERS.format(step='step IS NULL AND wanted.step IS NULL')})"
)


def listed(texts: Iterable[str]) -> str:
    """As JSON, which is many times faster to write than an array."""
    return msgspec.json.encode(list(texts)).decode()


@contextmanager
def by_index() -> Iterator[CursorWrapper]:
    """Inside a transaction."""
    with connection.cursor() as cursor:
        cursor.execute("; ".join(f"SET LOCAL {setting} TO off" for setting in SWITCHED_OFF))
        yield cursor
        cursor.execute("; ".join(f"SET LOCAL {setting} TO DEFAULT" for setting in SWITCHED_OFF))
