"""The database as it is, which may be older than this code's models."""

from typing import Any

from django.apps import apps
from django.db import connection
from django.db.migrations.recorder import MigrationRecorder
from django.db.models import FileField

COLUMNS = """
    SELECT relname, array_agg(attname::text ORDER BY attnum)
    FROM pg_class JOIN pg_attribute ON attrelid = pg_class.oid
    WHERE relnamespace = current_schema()::regnamespace AND relkind = 'r'
      AND attnum > 0 AND NOT attisdropped AND attgenerated = ''
    GROUP BY relname ORDER BY relname
"""
SEQUENCES = """
    SELECT counter.relname
    FROM pg_class counter JOIN pg_depend ON objid = counter.oid JOIN pg_class owner ON owner.oid = refobjid
    WHERE counter.relkind = 'S' AND owner.relnamespace = current_schema()::regnamespace AND owner.relname = ANY(%s)
"""


def run(statement: str, *values: object) -> list[tuple[Any, ...]]:
    with connection.cursor() as cursor:
        cursor.execute(statement, values or None)  # type: ignore[arg-type]
        return cursor.fetchall() if cursor.description else []


def quoted(*names: str) -> str:
    return ", ".join('"' + name.replace('"', '""') + '"' for name in names)


def our_tables() -> dict[str, list[str]]:
    """With their columns. A table that someone else keeps in this database is left alone."""
    named = {"cache", *connection.introspection.django_table_names()}
    prefixes = ("django_", *(f"{app.label}_" for app in apps.get_app_configs()))
    return {table: columns for table, columns in run(COLUMNS) if table in named or table.startswith(prefixes)}


def sequences() -> dict[str, int]:
    """The last number that each has given out. `pg_sequences` would not know it for one that was just restored."""
    names = [name for (name,) in run(SEQUENCES, list(our_tables()))]
    return {name: run(f"SELECT last_value - (NOT is_called)::int FROM {quoted(name)}")[0][0] for name in names}


def applied_migrations() -> set[tuple[str, str]]:
    return set(MigrationRecorder(connection).applied_migrations())


def upload_names() -> set[str]:
    tables, names = our_tables(), set[str]()
    for model in apps.get_models():
        for field in model._meta.local_fields:
            if isinstance(field, FileField) and field.column in tables.get(model._meta.db_table, []):
                column, table = quoted(str(field.column)), quoted(model._meta.db_table)
                names.update(name for (name,) in run(f"SELECT {column} FROM {table} WHERE {column} <> ''"))
    return names
