"""Keeps the kept plans fit for their tables.

A plan that was made for an empty table reads all of it, and stays until the table is next analysed. PostgreSQL does
that once a minute at most, and on a new, busy site a review can meanwhile take several times as long.
"""

from django.db import connection

# From here on the plans use indexes, and analysing takes long enough to be left to PostgreSQL.
LARGE_PAGES = 1000
OUTGROWN = """
    SELECT oid::regclass::text FROM pg_class
    WHERE CASE
        WHEN relkind = 'r' AND relnamespace = current_schema()::regnamespace AND relpages < %s
        THEN pg_relation_size(oid) / current_setting('block_size')::int > 2 * relpages + 2
    END
"""


def analyse_outgrown_tables() -> None:
    """Those that have more than doubled. Every plan that reads one is then made again."""
    with connection.cursor() as cursor:
        cursor.execute(OUTGROWN, [LARGE_PAGES])
        if tables := [name for (name,) in cursor.fetchall()]:
            cursor.execute(f"ANALYZE (SKIP_LOCKED) {', '.join(tables)}")
