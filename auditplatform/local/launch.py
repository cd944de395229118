"""The launcher's parts, put together for the commands."""

import time
from abc import ABC, abstractmethod
from argparse import ArgumentParser
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand
from django.db import connections

from auditplatform.local import databases, environment
from auditplatform.local.home import prepare_home
from auditplatform.local.lifetime import run_in_a_child
from auditplatform.local.services import Services, running_services
from auditplatform.local.site import claim_port, running_site


@contextmanager
def open_database(*, migrate: bool = True) -> Iterator[Services]:
    prepare_home()
    # On the very first start, the settings were read before there was a key.
    settings.SECRET_KEY = environment.secret_key()
    with running_services() as services:
        try:
            databases.create_if_missing()
            if migrate:
                databases.migrate_if_needed()
            yield services
        finally:
            connections.close_all()


class SiteCommand(BaseCommand, ABC):
    """Runs the whole site until it is interrupted."""

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--port", type=int, default=8000, help="default: 8000; 0 picks a free one")

    def fill(self) -> None:
        """Heavy work on the database. It runs in a process of its own, so the idle site does not keep its memory."""
        databases.migrate_if_needed()

    @abstractmethod
    def prepare(self) -> None:
        """The database is ready, and the site is not up yet."""

    @abstractmethod
    def announce(self, url: str) -> None:
        """The site answers."""

    def handle(self, *args: Any, port: int, **options: Any) -> None:
        with suppress(KeyboardInterrupt), claim_port(port) as listener, open_database(migrate=False) as services:
            connections.close_all()
            run_in_a_child(self.fill)
            self.prepare()
            with running_site(listener, variables=None) as site:
                self.announce(site.url)
                self.stdout.write(f"\nData is kept in {environment.data_home()}. Press Ctrl-C to stop.")
                self.stdout.flush()
                connections.close_all()
                while True:
                    time.sleep(1)
                    services.revive()
                    site.revive()
