from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import BaseCommand

from accounts.models import Site
from accounts.trail import record
from auditplatform.local import environment
from auditplatform.local.databases import migrate_if_needed
from auditplatform.operations.backups.manifest import key_fingerprint
from auditplatform.operations.backups.restoring import restore


class Command(BaseCommand):
    help = "Load a backup into a stopped site, and bring it up to this version."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, help="made by `auditplatform backup`")
        parser.add_argument("--overwrite", action="store_true", help="replace all the data that this site holds")

    def handle(self, *args: Any, file: Path, overwrite: bool, **options: Any) -> None:
        manifest = restore(file, overwrite=overwrite)
        migrate_if_needed()
        record(None, "site.restored", Site(pk=1), made_at=manifest.made_at)
        self.stdout.write(
            f"Restored {manifest.summary()}, as of {manifest.made_at}.\n"
            "Everyone must sign in again. Access that was taken away since then is back, so check people and tokens."
        )
        if manifest.key_fingerprint != key_fingerprint():
            self.stderr.write(
                "This site's secret key is not the one that the backup was made under. Before you start the site, "
                f"set SECRET_KEY to the old one, or put it in {environment.secret_key_file()}. Without it, second "
                "factors, webhooks and the assistant's key must be set up again, and reports give new pseudonyms."
            )
