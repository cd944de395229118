from argparse import ArgumentParser
from functools import partial
from pathlib import Path
from typing import Any

from django.core.management import BaseCommand

from accounts.models import Site
from accounts.trail import record
from auditplatform.local.databases import migrate_if_needed
from auditplatform.operations.backups.restoring import restore


class Command(BaseCommand):
    help = "Load a backup into a stopped site, and bring it up to this version."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, help="made by `auditplatform backup`")
        parser.add_argument("--overwrite", action="store_true", help="replace all the data that this site holds")
        parser.add_argument("--without-key", action="store_true", help="go on though the old SECRET_KEY is lost")

    def handle(self, *args: Any, file: Path, overwrite: bool, without_key: bool, **options: Any) -> None:
        tell = partial(self.stderr.write, style_func=str)  # Not in an error's colour.
        manifest = restore(file, overwrite=overwrite, without_key=without_key, tell=tell)
        migrate_if_needed()
        record(None, "site.restored", Site(pk=1), made_at=manifest.made_at)
        self.stdout.write(
            f"Restored {manifest.summary()}, as of {manifest.made_at}.\n"
            "Everyone must sign in again. Access that was taken away since then is back, so check people and tokens."
        )
