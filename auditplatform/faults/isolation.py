"""The drill's scratch home, the only environment variables that its processes see, and where they write."""

import os
import shutil
import sys
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

# A list of what may pass, so that no setting, present or future, can lead to someone's database, bucket or mail server.
TO_RUN_PROGRAMS = {"PATH", "HOME", "LANG", "LC_ALL", "LD_LIBRARY_PATH", "PYTHONPATH", "AUDITPLATFORM_PROGRAMS"}
TO_INSTALL_THEM = {"HTTPS_PROXY", "NO_PROXY", "SSL_CERT_FILE", "SSL_CERT_DIR"}


def sealed(variables: Mapping[str, str], home: Path) -> dict[str, str]:
    passed = {name: value for name, value in variables.items() if name.upper() in TO_RUN_PROGRAMS | TO_INSTALL_THEM}
    return passed | {
        "AUDITPLATFORM_HOME": str(home),
        "DJANGO_SETTINGS_MODULE": "auditplatform.settings",
        "TMPDIR": str(home / "tmp"),  # What a killed process leaves goes with the home.
    }


@contextmanager
def scratch_home() -> Iterator[Path]:
    home = Path(tempfile.mkdtemp(prefix="auditplatform-drill-")).resolve()
    try:
        home.chmod(0o711)  # Root's PostgreSQL user must pass through.
        (home / "tmp").mkdir(mode=0o700)
        yield home
    finally:
        tempfile.tempdir = None
        shutil.rmtree(home, ignore_errors=True)


def divert_children() -> Path:
    """Processes started from now on write to a new file, since a broken site complains at length."""
    descriptor, name = tempfile.mkstemp(prefix="auditplatform-drill-", suffix=".log")
    sys.stdout, sys.stderr = (os.fdopen(os.dup(number), "w", buffering=1) for number in (1, 2))
    for number in (1, 2):
        os.dup2(descriptor, number)
    return Path(name)
