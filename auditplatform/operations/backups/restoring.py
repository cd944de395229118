"""The file is checked before anything changes, and the database changes in one transaction or not at all."""

import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

import msgspec
import psycopg
from django.conf import settings
from django.contrib.contenttypes.models import ContentType
from django.core.files import File
from django.core.files.storage import default_storage
from django.db import DatabaseError, connection, transaction
from django.db.migrations.loader import MigrationLoader

from auditplatform.local import environment
from auditplatform.local.lifetime import wait_for
from auditplatform.local.migrating import QuickExecutor
from auditplatform.operations.backups import schema
from auditplatform.operations.backups.manifest import FORMAT, MANIFEST, BackupError, Manifest, Table, key_fingerprint
from auditplatform.operations.backups.schema import quoted, run
from auditplatform.operations.backups.writing import BLOCK

# A new site has rows too, such as its tiers, but none in these.
SIGNS_OF_USE = {"accounts_user", "scopes_environment", "rollouts_run"}
NEWER = "{} was made by a newer version of auditplatform. Upgrade, then restore it. Nothing was changed."
# A smaller table loads too quickly to be worth a line of progress.
ROWS_WORTH_TELLING = 10_000
Tell = Callable[[str], object]

OTHER_CONNECTIONS = """
    SELECT 1 FROM pg_stat_activity
    WHERE datname = current_database() AND usename = current_user AND backend_type = 'client backend'
      AND pid <> pg_backend_pid()
"""
FOREIGN_KEYS = """
    SELECT relname, conname, pg_get_constraintdef(pg_constraint.oid)
    FROM pg_constraint JOIN pg_class ON pg_class.oid = conrelid
    WHERE contype = 'f' AND relnamespace = current_schema()::regnamespace AND relname = ANY(%s)
"""


def restore(
    path: Path, *, overwrite: bool = False, without_key: bool = False, tell: Tell = lambda step: None
) -> Manifest:
    """Leaves the database at the backup's version. Migrating it on is the caller's job."""
    tell(f"Checking {path}.")
    manifest = _checked(path)
    if not overwrite and _holds_data():
        raise BackupError("This site holds data already. Back it up, then add --overwrite to replace all of it.")
    if not without_key:
        _check_key(manifest)
    # An import that was under way would carry on, and write into the restored rows.
    if not wait_for(_is_alone, seconds=1):
        raise BackupError("The database is in use. Stop the web server, the workers and the scheduler, and try again.")
    replaced = schema.upload_names()
    try:
        with ZipFile(path) as archive, transaction.atomic():
            _check_constraints_now()
            if schema.applied_migrations() != set(manifest.migrations):
                tell("Building the tables of the backup's version.")
                _rebuild_tables(manifest)
            tell(f"Loading {manifest.summary()}.")
            _load_rows(archive, manifest, tell)
            for number, name in enumerate(manifest.uploads, 1):
                tell(f"Copying upload {number:,} of {len(manifest.uploads):,}.")
                _load_upload(archive, name)
    except (DatabaseError, psycopg.Error, OSError) as error:
        # PostgreSQL's further lines would quote the row.
        cause = str(error).partition("\n")[0]
        raise BackupError(f"Could not restore {path}: {cause}. The database is as it was.") from error
    finally:
        ContentType.objects.clear_cache()
    for name in replaced - set(manifest.uploads):
        default_storage.delete(name)
    return manifest


def _checked(path: Path) -> Manifest:
    try:
        with ZipFile(path) as archive:
            described = msgspec.json.decode(archive.read(MANIFEST), type=dict)
            if described["format"] > FORMAT:
                raise BackupError(NEWER.format(path))
            manifest = msgspec.convert(described, Manifest)
            members = {f"tables/{name}" for name in manifest.tables} | {f"uploads/{name}" for name in manifest.uploads}
            if archive.testzip() or members - set(archive.namelist()):
                raise BadZipFile
    except OSError as error:
        raise BackupError(f"Could not read {path}: {error.strerror}. Nothing was changed.") from error
    except (BadZipFile, EOFError, KeyError, RuntimeError, TypeError, ValueError, zlib.error) as error:
        raise BackupError(f"{path} is damaged, or is not a backup. Nothing was changed.") from error
    loader = MigrationLoader(None)
    if set(manifest.migrations) - set(loader.disk_migrations):
        raise BackupError(NEWER.format(path))
    return manifest


def _check_key(manifest: Manifest) -> None:
    if manifest.key_fingerprint not in map(key_fingerprint, [settings.SECRET_KEY, *settings.SECRET_KEY_FALLBACKS]):
        raise BackupError(
            "This site's secret key is not the one that the backup was made under. Set SECRET_KEY to that one, or put "
            f"it in {environment.secret_key_file()}. If it is lost, add --without-key: the audit trail so far can then "
            "not be verified, and second factors, webhooks and the assistant's key must be set up again."
        )


def _holds_data() -> bool:
    return any(run(f"SELECT 1 FROM {quoted(table)} LIMIT 1") for table in SIGNS_OF_USE & set(schema.our_tables()))


def _is_alone() -> bool:
    run("SELECT pg_stat_clear_snapshot()")
    return not run(OTHER_CONNECTIONS)


def _check_constraints_now(*args: Any, **kwargs: Any) -> None:
    """A table with checks still pending cannot be altered."""
    run("SET CONSTRAINTS ALL IMMEDIATE")


def _rebuild_tables(manifest: Manifest) -> None:
    if tables := schema.our_tables():
        run(f"DROP TABLE {quoted(*tables)} CASCADE")
    executor = QuickExecutor(connection, _check_constraints_now)
    graph = executor.loader.graph
    whole_plan = executor.migration_plan(graph.leaf_nodes(), clean_start=True)
    plan = [step for step in whole_plan if (step[0].app_label, step[0].name) in manifest.migrations]
    executor.migrate([], plan)


def _load_rows(archive: ZipFile, manifest: Manifest, tell: Tell) -> None:
    tables = list(schema.our_tables())
    # Tables refer to each other in circles, and one check at the end is quicker than one a row.
    foreign_keys = run(FOREIGN_KEYS, tables)
    for table, name, _ in foreign_keys:
        run(f"ALTER TABLE {quoted(table)} DROP CONSTRAINT {quoted(name)}")
    for table in tables:
        run(f"ALTER TABLE {quoted(table)} DISABLE TRIGGER USER")
    run(f"TRUNCATE {quoted(*tables)}")
    for name, described in manifest.tables.items():
        if described.rows >= ROWS_WORTH_TELLING:
            tell(f"  {name}: {described.rows:,} rows")
        _load_table(archive, name, described)
    for table in tables:
        run(f"ALTER TABLE {quoted(table)} ENABLE TRIGGER USER")
    tell("Checking the references between the tables.")
    run(f"ANALYZE {quoted(*tables)}")
    for table, name, definition in foreign_keys:
        run(f"ALTER TABLE {quoted(table)} ADD CONSTRAINT {quoted(name)} {definition}")
    for name, last in manifest.sequences.items():
        run(f"ALTER SEQUENCE {quoted(name)} RESTART WITH {last + 1}")  # Unlike setval, this can be rolled back.


def _load_table(archive: ZipFile, name: str, described: Table) -> None:
    with archive.open(f"tables/{name}") as member, connection.cursor() as cursor:
        with cursor.copy(f"COPY {quoted(name)} ({quoted(*described.columns)}) FROM STDIN") as rows:
            while block := member.read(BLOCK):
                rows.write(block)
        if cursor.rowcount != described.rows:
            raise DatabaseError(f"{name} has {cursor.rowcount} rows, and should have {described.rows}")


def _load_upload(archive: ZipFile, name: str) -> None:
    """Names are random and files never change, so a whole file of this name is this file."""
    member = archive.getinfo(f"uploads/{name}")
    if default_storage.exists(name):
        if default_storage.size(name) == member.file_size:
            return
        default_storage.delete(name)
    with archive.open(member) as content:
        default_storage.save(name, File(content))
