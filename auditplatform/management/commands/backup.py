import os
from argparse import ArgumentParser
from contextlib import suppress
from pathlib import Path
from typing import Any

from django.core.management import BaseCommand
from django.db import ProgrammingError, transaction

from accounts.models import Site
from accounts.trail import record
from auditplatform.local import environment
from auditplatform.operations.backups.writing import back_up


class Command(BaseCommand):
    help = "Write the database and the uploads, as of one moment, to a new file. The site can stay up."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, help="such as backup.zip")

    def handle(self, *args: Any, file: Path, **options: Any) -> None:
        manifest = back_up(file)
        # Just before an upgrade, the trail's table may be older than this code.
        with suppress(ProgrammingError), transaction.atomic():
            record(None, "site.backup_exported", Site(pk=1), bytes=file.stat().st_size)
        for name in manifest.missing_uploads:
            self.stderr.write(f"The upload {name} is missing from the storage, so it is not in the backup.")
        key = "SECRET_KEY" if os.environ.get("SECRET_KEY") else f"the secret key, {environment.secret_key_file()}"
        self.stdout.write(
            f"Wrote {manifest.summary()} to {file}.\n"
            "It holds every transcript and is not encrypted. Guard it as you do the site.\n"
            f"It does not hold {key}. Keep a copy of that elsewhere: a restored site needs it."
        )
