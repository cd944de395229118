"""Finds PostgreSQL and Redis on the machine, or else installs conda-forge's builds."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import platformdirs

from auditplatform.local import LaunchError, environment
from auditplatform.local.home import locked
from auditplatform.local.users import User

OLDEST_POSTGRES = 15
INSTALLED_POSTGRES = 17
# Debian, Red Hat and Homebrew keep the server off the PATH.
POSTGRES_FOLDERS = (
    "usr/lib/postgresql/*/bin",
    "usr/pgsql-*/bin",
    "opt/homebrew/opt/postgresql*/bin",
    "usr/local/opt/postgresql*/bin",
)
# conda writes the install path into its programs, where there is room for 255 bytes.
LONGEST_INSTALL_PATH = 200


def find_postgres(home: Path, *, user: User, major: int | None) -> Path:
    """The folder of `postgres` and `initdb`. Existing data can only be opened by the `major` version that made it."""
    folders = [Path(found).resolve().parent] if (found := shutil.which("postgres")) else []
    folders += [folder for pattern in POSTGRES_FOLDERS for folder in sorted(Path("/").glob(pattern), reverse=True)]
    for folder in folders:
        version = _postgres_major(folder, user)
        if version >= OLDEST_POSTGRES and major in (None, version) and (folder / "initdb").exists():
            return folder
    major = major or INSTALLED_POSTGRES
    return install(f"postgresql {major}.*", _programs_folder(home, user) / f"postgresql-{major}")


def find_redis(home: Path) -> Path:
    if found := shutil.which("redis-server") or shutil.which("valkey-server"):
        return Path(found)
    return install("redis-server", _programs_folder(home, User()) / "redis") / "redis-server"


def _postgres_major(folder: Path, user: User) -> int:
    """0 if `user` cannot run it."""
    try:
        said = subprocess.run(
            [folder / "postgres", "-V"], capture_output=True, text=True, cwd="/", **user.popen_options
        )
    except OSError:
        return 0
    version = re.search(r"\(PostgreSQL\) (\d+)", said.stdout)
    return int(version[1]) if version else 0


def _programs_folder(home: Path, user: User) -> Path:
    preferred = Path(os.environ.get("AUDITPLATFORM_PROGRAMS") or home / "programs").resolve()
    name = environment.NAME
    cache = Path("/var/cache", name) if environment.is_root() else platformdirs.user_cache_path(name)
    for folder in (preferred, cache):
        if len(os.fsencode(folder)) <= LONGEST_INSTALL_PATH:
            if not folder.exists():
                folder.mkdir(parents=True, exist_ok=True)
                folder.chmod(0o755)
            if user.can_enter(folder):
                return folder
    raise LaunchError("Set AUDITPLATFORM_PROGRAMS to a folder with a short path that every user can enter.")


def install(spec: str, prefix: Path) -> Path:
    """The folder of a conda-forge package's programs."""
    # The receipt names the path, so an install that was cut short or moved is done again.
    receipt = prefix / "installed-at"
    with locked(prefix.with_name("install.lock")):
        if not receipt.exists() or receipt.read_bytes() != os.fsencode(prefix):
            print(f"Installing {spec} from conda-forge into {prefix} (once).", file=sys.stderr)
            shutil.rmtree(prefix, ignore_errors=True)
            result = subprocess.run(
                [sys.executable, "-m", "auditplatform.local.conda", spec, prefix],
                cwd=environment.IMPORT_ROOT,
                capture_output=True,
                text=True,
                umask=0o022,  # Root's PostgreSQL user must be able to read it.
            )
            if result.returncode:
                reason = "\n".join(result.stderr.splitlines()[-3:])
                raise LaunchError(
                    f"Could not install {spec} from conda-forge:\n{reason}\n"
                    "Install it with your system's package manager, or set DATABASE_URL and REDIS_URL."
                )
            receipt.write_bytes(os.fsencode(prefix))
    return prefix / "bin"
