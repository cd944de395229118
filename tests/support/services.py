"""The data folder, PostgreSQL and Redis of a test run."""

import os
import secrets
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

import psycopg
import pytest
from django.apps import apps
from django.db.models import Model

from auditplatform.local import environment
from auditplatform.local.services import Services, running_services


@pytest.fixture(scope="session", autouse=True)
def temporary_home() -> Iterator[Path]:
    """The folder that tests/settings.py named."""
    # Downloaded servers stay with the virtual environment, so that only the first run fetches them.
    os.environ.setdefault("AUDITPLATFORM_PROGRAMS", str(Path(sys.prefix, "programs")))
    home = environment.data_home()
    yield home
    shutil.rmtree(home, ignore_errors=True)


@pytest.fixture(scope="session")
def services(temporary_home: Path) -> Iterator[Services]:
    with running_services() as running:
        if running.servers["DATABASE_URL"] in running.needed:
            _tune_for_tests(temporary_home)
        yield running


def _tune_for_tests(home: Path) -> None:
    """Only for the server that this run made, and will delete."""
    url = environment.with_database(environment.private_database_url(home), "postgres")
    with psycopg.connect(url, autocommit=True) as server:
        server.execute("ALTER SYSTEM SET fsync = off")
        server.execute("ALTER SYSTEM SET full_page_writes = off")
        server.execute("ALTER SYSTEM SET autovacuum = off")  # See `vacuuming.py`.
        server.execute("SELECT pg_reload_conf()")


@pytest.fixture(scope="session")
def django_db_modify_db_settings(services: Services, django_db_modify_db_settings_parallel_suffix: None) -> None:
    """pytest-django asks for this before it makes the test database, so tests without one start nothing."""


@pytest.fixture(autouse=True)
def media_root(settings, tmp_path_factory: pytest.TempPathFactory) -> Path:
    # To number a folder, pytest would list all the earlier ones.
    settings.MEDIA_ROOT = tmp_path_factory.mktemp(f"uploads-{secrets.token_hex(6)}", numbered=False)
    return settings.MEDIA_ROOT


@pytest.fixture(scope="session")
def migrated_rows(django_db_setup: None, django_db_blocker) -> list[Model]:
    """What our migrations put in the database, such as the default tiers."""
    ours = [model for model in apps.get_models() if not model.__module__.startswith("django.")]
    with django_db_blocker.unblock():
        return [row for model in ours for row in model._base_manager.all()]


@pytest.fixture(autouse=True)
def restore_migrated_rows(request: pytest.FixtureRequest) -> None:
    """A transactional test ends by emptying every table, and the next one needs those rows back."""
    marker, asked_for = request.node.get_closest_marker("django_db"), set(request.fixturenames)
    transactional = {"transactional_db", "live_server"} & asked_for or (marker and marker.kwargs.get("transaction"))
    if transactional or marker or "db" in asked_for:
        rows = request.getfixturevalue("migrated_rows")
        request.getfixturevalue("vacuumed")
        request.getfixturevalue("transactional_db" if transactional else "db")
        for row in rows:
            if not type(row)._base_manager.filter(pk=row.pk).exists():
                row.save_base(raw=True, force_insert=True)
