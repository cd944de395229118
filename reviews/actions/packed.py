"""Moving a million ids between PostgreSQL and NumPy, as packed bytes and not as rows."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np
import psycopg
from django.db import connection

from reviews.methods import sampling
from reviews.models import Stratum
from rollouts.models import Rollout, RunPart


def population_of(part: RunPart, split: str, after: int) -> sampling.Population:
    """Each id travels with its band and flag in four low bits."""
    passes = "<=" if part.environment.lower_is_better else ">="
    with _binary_cursor() as cursor:
        cursor.execute(
            f"""
            SELECT string_agg(int8send(16 * id
                    + CASE WHEN reward {passes} %s THEN 0 WHEN reward IS NOT NULL THEN 4 ELSE 8 END
                    + CASE WHEN flagged THEN 0 WHEN NOT flagged THEN 1 ELSE 2 END), ''),
                string_agg(int8send(coalesce(step, %s)), '')
            FROM {Rollout._meta.db_table} WHERE part_id = %s AND split = %s AND id > %s
            """,
            [part.environment.pass_mark, int(sampling.NO_STEP), part.pk, str(split), after],
            prepare=False,
            binary=True,
        )
        coded, steps = (np.frombuffer(packed or b"", ">i8").astype(np.int64) for packed in cursor.fetchall()[0])
    order = np.argsort(coded, kind="stable")  # They come nearly in order, which this kind of sort is quick at.
    coded = coded[order]
    return sampling.Population(coded >> 4, steps[order], coded >> 2 & 3, coded & 3)


def store_members(strata: Sequence[Stratum], members: Sequence[sampling.Integers]) -> None:
    """Of strata that were just saved without."""
    for stratum, ids in zip(strata, members, strict=True):
        stratum.members = ids.astype("<i8").tobytes()
    with _binary_cursor() as cursor:
        cursor.executemany(
            f"UPDATE {Stratum._meta.db_table} SET members = %b WHERE id = %s",
            [(stratum.members, stratum.pk) for stratum in strata],
        )


@contextmanager
def _binary_cursor() -> Iterator[psycopg.Cursor]:
    """Django's own sends and fetches bytes as text, at twice the size."""
    connection.ensure_connection()
    with connection.wrap_database_errors, psycopg.Cursor(connection.connection) as cursor:
        yield cursor
