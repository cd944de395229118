"""Writing in the data folder: private files, and locks that the system frees when their holder dies."""

import fcntl
import os
import secrets
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from auditplatform.local import LaunchError, environment


def make_home(home: Path) -> None:
    """A folder that exists already keeps its permissions; everything private in it has its own."""
    try:
        # Root's PostgreSQL user must pass through, but need not look.
        home.mkdir(mode=0o711 if environment.is_root() else 0o700, parents=True, exist_ok=True)
        (home / "run").mkdir(mode=0o700, exist_ok=True)
        (home / "run" / "control.lock").touch()
    except OSError as error:
        raise LaunchError(
            f"Cannot keep data in {home}: {error.strerror}. Set AUDITPLATFORM_HOME to a folder of your own."
        ) from error


def prepare_home() -> None:
    """Make what every process of the site shares: the upload folder and the secret key."""
    home = environment.data_home()
    make_home(home)
    environment.upload_folder().mkdir(mode=0o700, exist_ok=True)
    with locked(home / "run" / "secret-key.lock"):
        if not environment.secret_key():
            write_private(environment.secret_key_file(), secrets.token_urlsafe(50))


def write_private(path: Path, text: str) -> None:
    """Only the owner can read the file, and no reader ever sees half of it."""
    with tempfile.NamedTemporaryFile("w", dir=path.parent, delete=False) as draft:
        draft.write(text + "\n")
        draft.flush()
        os.fsync(draft.fileno())
    Path(draft.name).replace(path)


@contextmanager
def locked(path: Path, *, shared: bool = False) -> Iterator[IO[str]]:
    with path.open("a") as file:
        fcntl.flock(file, fcntl.LOCK_SH if shared else fcntl.LOCK_EX)
        yield file


def is_locked(path: Path) -> bool:
    with path.open("a") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
    return False
