import msgspec
from django.core.management import CommandError
from django.utils.crypto import salted_hmac

FORMAT = 1
MANIFEST = "manifest.json"


class BackupError(CommandError):
    """Said to whoever ran the command, with no traceback."""


class Table(msgspec.Struct):
    columns: list[str]
    rows: int


class Manifest(msgspec.Struct):
    format: int
    made_at: str
    key_fingerprint: str
    migrations: list[tuple[str, str]]
    tables: dict[str, Table]
    sequences: dict[str, int]
    uploads: list[str]
    missing_uploads: list[str]

    def summary(self) -> str:
        rows, uploads = sum(table.rows for table in self.tables.values()), len(self.uploads)
        return f"{rows:,} rows in {len(self.tables)} tables and {uploads:,} upload{'' if uploads == 1 else 's'}"


def key_fingerprint(key: str) -> str:
    """Tells whether two sites have the same SECRET_KEY, without giving it."""
    return salted_hmac("backup.fingerprint", "", secret=key, algorithm="sha256").hexdigest()[:16]
