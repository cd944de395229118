"""Vacuuming between files, in place of autovacuum.

A table that was last counted while empty, but still has pages, is taken to hold one row however many a test adds. The
plans that follow can take minutes. A vacuum gives the pages back only while no test holds the table.
"""

import psycopg
import pytest
from django.db import connection

from auditplatform.operations.backups.schema import quoted

STALE = """
    SELECT s.relname FROM pg_stat_user_tables s JOIN pg_class c ON c.oid = s.relid
    WHERE n_dead_tup > 1000 OR (reltuples >= 0 AND relpages > 0 AND last_analyze > coalesce(last_vacuum, '-infinity'))
"""


@pytest.fixture(scope="module")
def vacuumed(django_db_setup: None) -> None:
    # A connection of its own: the first test's transaction may have begun.
    with psycopg.connect(**connection.get_connection_params(), autocommit=True) as apart:
        if stale := [name for (name,) in apart.execute(STALE)]:
            apart.execute(f"VACUUM (SKIP_LOCKED) {quoted(*stale)}")
