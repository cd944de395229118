"""Making and migrating the database that the settings name."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

import psycopg
from django.core.management import call_command
from django.db import OperationalError, connection
from django.db.migrations.executor import MigrationExecutor
from psycopg import sql

from auditplatform.local import LaunchError

# Any number that no other advisory lock uses.
MIGRATION_LOCK = 7_204_110_001


@contextmanager
def server_connection(**options: str) -> Iterator[psycopg.Connection]:
    """A connection to the same server but not to our database, from which to make and drop databases."""
    parameters = connection.get_connection_params()
    parameters.update(dbname="postgres", cursor_factory=None, **options)
    try:
        server = psycopg.connect(**parameters, autocommit=True)
    except psycopg.OperationalError as error:
        raise LaunchError(f"Cannot reach PostgreSQL. Check DATABASE_URL.\n{error}") from error
    with server:
        yield server


def create_database(server: psycopg.Connection, name: str) -> None:
    try:
        server.execute(sql.SQL("CREATE DATABASE {}").format(sql.Identifier(name)))
    except (psycopg.errors.DuplicateDatabase, psycopg.errors.UniqueViolation):
        pass  # It is there already, or another command has just made it.
    except psycopg.errors.InsufficientPrivilege as error:
        raise LaunchError(f"Cannot make the database {name}. Give DATABASE_URL's user the CREATEDB right.") from error


def create_if_missing() -> None:
    try:
        connection.ensure_connection()
        return
    except OperationalError:
        with server_connection() as server:
            create_database(server, connection.settings_dict["NAME"])
    try:
        connection.ensure_connection()
    except OperationalError as error:
        raise LaunchError(f"Cannot open the database. Check DATABASE_URL.\n{error}") from error


def migrate_if_needed() -> None:
    with connection.cursor() as cursor:
        # Two commands may start together. Closing the connection frees the lock.
        cursor.execute("SELECT pg_advisory_lock(%s)", [MIGRATION_LOCK])
    try:
        executor = MigrationExecutor(connection)
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            print("Bringing the database up to date.", file=sys.stderr)
            call_command("migrate", interactive=False, verbosity=0)
    finally:
        connection.close()
