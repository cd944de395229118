"""Bundles in Django's file storage, which may be a folder or a bucket on another machine."""

import errno
import logging
from pathlib import Path

from django.core.files import File
from django.core.files.storage import default_storage
from django.db.models.fields.files import FieldFile
from django.utils.crypto import get_random_string

from rollouts.uploads.bundle import Index, unbundle

logger = logging.getLogger(__name__)


class StorageAway(Exception):
    """The storage failed, and the files are not to blame."""


def keep(bundle: File) -> str:
    try:
        return default_storage.save(f"imports/{get_random_string(24)}", bundle)
    except Exception as error:  # Each kind of storage has errors of its own.
        logger.exception("Could not store an upload")
        raise StorageAway from error


def fetch(bundle: FieldFile, index: Index, folder: Path) -> list[tuple[str, Path]]:
    """Each part's path, and where its copy in `folder` is. A bundle that is gone for good is a FileNotFoundError."""
    try:
        return list(unbundle(bundle, index, folder))
    except Exception as error:
        if isinstance(error, FileNotFoundError) or getattr(error, "errno", None) == errno.ENOSPC:
            raise  # Waiting would not help.
        logger.exception("Could not fetch an upload")
        raise StorageAway from error
