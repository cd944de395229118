"""A throw-away site for a benchmark. Django is set up inside the block, so import models there."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import django
from django.test import override_settings

from auditplatform.local.launch import open_database


@contextmanager
def own_servers() -> Iterator[None]:
    """For timing: a new PostgreSQL and Redis as the product starts them, whatever the environment names."""
    for name in ("DATABASE_URL", "REDIS_URL"):
        os.environ.pop(name, None)
    with _own_home(), open_database():
        yield


@contextmanager
def own_database() -> Iterator[Path]:
    """For simulating: a scratch database, on DATABASE_URL's server if that is set. Yields a folder for files."""
    with _own_home() as home:
        from auditplatform.local.scratch import scratch_database

        with open_database(migrate=False), override_settings(SEND_JOBS=False), scratch_database():
            yield home


@contextmanager
def _own_home() -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as home:
        os.environ |= {"AUDITPLATFORM_HOME": home, "DJANGO_SETTINGS_MODULE": "auditplatform.settings"}
        django.setup()
        yield Path(home)
