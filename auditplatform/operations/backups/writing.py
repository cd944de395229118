import io
import os
import shutil
import tempfile
from pathlib import Path
from typing import IO
from zipfile import ZIP_DEFLATED, ZipFile

import msgspec
from django.conf import settings
from django.core.files.storage import default_storage
from django.db import connection, transaction
from django.utils import timezone

from auditplatform.operations.backups import schema
from auditplatform.operations.backups.manifest import FORMAT, MANIFEST, BackupError, Manifest, Table, key_fingerprint
from auditplatform.operations.backups.schema import quoted, run

# Sessions would let the file's holder sign in. The rest describes a moment, not the site.
LEFT_EMPTY = {"django_session", "cache", "accounts_heartbeat", "accounts_backlogsample"}
ATTEMPTS = 5
BLOCK = 1 << 20


class UploadsVanished(Exception):
    """An import finished and deleted its file after the snapshot was taken, so a newer snapshot is needed."""


def back_up(path: Path) -> Manifest:
    """Only the owner can read the file, and it has its name only once it is whole."""
    if path.exists():
        raise BackupError(f"{path} exists already. Give the name of a new file.")
    try:
        descriptor, draft = tempfile.mkstemp(dir=path.parent, prefix=f"{path.name}.", suffix=".partial")
        try:
            with os.fdopen(descriptor, "wb") as file:
                manifest = _write_one_moment(file)
                file.flush()
                os.fsync(descriptor)
            Path(draft).rename(path)
        finally:
            Path(draft).unlink(missing_ok=True)
    except OSError as error:
        raise BackupError(f"Could not write {path}: {error.strerror or error}.") from error
    return manifest


def _write_one_moment(file: IO[bytes]) -> Manifest:
    lost: set[str] = set()
    for _ in range(ATTEMPTS):
        file.seek(0)
        file.truncate()
        try:
            with transaction.atomic():
                if not connection.savepoint_ids:  # A caller's own transaction has chosen already.
                    run("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
                with ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as archive:
                    return _write(archive, lost)
        except UploadsVanished as vanished:
            lost.update(vanished.args)  # One that the next snapshot still names is lost for good.
    raise BackupError("Imports kept finishing while their uploads were copied. Try again in a moment.")


def _write(archive: ZipFile, lost: set[str]) -> Manifest:
    tables = schema.our_tables()
    if "django_migrations" not in tables:
        raise BackupError("This database holds no site. Check DATABASE_URL and AUDITPLATFORM_HOME.")
    run(f"LOCK TABLE {quoted(*tables)} IN ACCESS SHARE MODE")  # Only a migration has to wait for this.
    made_at = timezone.now()
    # Uploads first, since they are short-lived and the snapshot of the rows keeps.
    named = schema.upload_names()
    missing = {name for name in sorted(named) if not _write_upload(archive, name)}
    if missing - lost:
        raise UploadsVanished(*missing)
    manifest = Manifest(
        format=FORMAT,
        made_at=made_at.isoformat(timespec="seconds"),
        key_fingerprint=key_fingerprint(settings.SECRET_KEY),
        migrations=sorted(schema.applied_migrations()),
        tables={name: _write_table(archive, name, tables[name]) for name in tables if name not in LEFT_EMPTY},
        sequences=schema.sequences(),
        uploads=sorted(named - missing),
        missing_uploads=sorted(missing),
    )
    archive.writestr(MANIFEST, msgspec.json.encode(manifest))
    return manifest


def _write_upload(archive: ZipFile, name: str) -> bool:
    try:
        with default_storage.open(name) as upload, archive.open(f"uploads/{name}", "w", force_zip64=True) as member:
            shutil.copyfileobj(upload, member, BLOCK)
    except Exception:  # Each kind of storage has its own error for a file that has gone.
        if default_storage.exists(name):
            raise
        return False
    return True


def _write_table(archive: ZipFile, name: str, columns: list[str]) -> Table:
    member = archive.open(f"tables/{name}", "w", force_zip64=True)
    with io.BufferedWriter(member, BLOCK) as buffered, connection.cursor() as cursor:
        with cursor.copy(f"COPY {quoted(name)} ({quoted(*columns)}) TO STDOUT") as rows:
            buffered.writelines(rows)
        return Table(columns, cursor.rowcount)
