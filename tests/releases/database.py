import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from django.contrib.contenttypes.models import ContentType
from django.db import connection

from auditplatform.local.databases import create_database, server_connection
from auditplatform.operations.backups.schema import quoted, run

FOLDER = Path(__file__).parent


@contextmanager
def empty_database() -> Iterator[None]:
    """Points the default connection at a database with no tables."""
    name, before = f"test_release_{secrets.token_hex(6)}", connection.settings_dict["NAME"]
    with server_connection() as server:
        create_database(server, name)
        try:
            _switch_to(name)
            yield
        finally:
            _switch_to(before)
            server.execute(f"DROP DATABASE {name} WITH (FORCE)")


def _switch_to(name: str) -> None:
    connection.close()
    connection.settings_dict["NAME"] = name
    ContentType.objects.clear_cache()


def describe(table: str, key: str, columns: list[str]) -> dict:
    """Each value is digested beside its row's key, so that moving it to another row shows too."""
    pairs = [f"ROW({quoted(key, column)})::text" for column in columns]
    digests = [f"""left(md5(coalesce(string_agg({pair}, '' ORDER BY {pair} COLLATE "C"), '')), 12)""" for pair in pairs]
    [(rows, *found)] = run(f"SELECT count(*), {', '.join(digests)} FROM {quoted(table)}")
    return {"key": key, "rows": rows, "columns": dict(zip(columns, found, strict=True))}


def describe_all(tables: dict[str, list[str]]) -> dict[str, dict]:
    with connection.cursor() as cursor:
        keys = {table: connection.introspection.get_primary_key_column(cursor, table) for table in tables}
    return {table: describe(table, keys[table], columns) for table, columns in tables.items()}
