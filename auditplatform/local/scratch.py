"""A throw-away database beside the real one."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import psycopg
from django.contrib.contenttypes.models import ContentType
from django.core.management import call_command
from django.db import connections
from psycopg import sql

from auditplatform.local.databases import create_database, server_connection

PREFIX = "auditplatform_scratch_"
ABANDONED = """
    SELECT datname FROM pg_database
    WHERE starts_with(datname, %s) AND pg_has_role(datdba, 'USAGE')
      AND datname NOT IN (SELECT application_name FROM pg_stat_activity WHERE application_name IS NOT NULL)
"""


@contextmanager
def scratch_database() -> Iterator[None]:
    """Point the default connection, and those of new threads, at an empty, migrated database; drop it afterwards."""
    name = PREFIX + secrets.token_hex(6)
    # This connection's name marks the database as in use, so that those left by killed commands can be told apart.
    with server_connection(application_name=name) as server:
        for (abandoned,) in server.execute(ABANDONED, [PREFIX]).fetchall():
            with suppress(psycopg.errors.ObjectInUse):
                server.execute(sql.SQL("DROP DATABASE IF EXISTS {}").format(sql.Identifier(abandoned)))
        create_database(server, name)
        try:
            with _default_database(name):
                call_command("migrate", interactive=False, verbosity=0)
                yield
        finally:
            server.execute(sql.SQL("DROP DATABASE {} WITH (FORCE)").format(sql.Identifier(name)))


@contextmanager
def _default_database(name: str) -> Iterator[None]:
    real, real_settings = connections["default"], connections.settings["default"]
    options = dict(real_settings["OPTIONS"])
    # Nothing here has to survive a crash, so commits need not wait for the disk.
    options["options"] = f"{options.get('options', '')} -c synchronous_commit=off"
    connections.settings["default"] = {**real_settings, "NAME": name, "OPTIONS": options}
    connections["default"] = connections.create_connection("default")
    ContentType.objects.clear_cache()
    try:
        yield
    finally:
        connections["default"].close()
        connections["default"], connections.settings["default"] = real, real_settings
        ContentType.objects.clear_cache()
