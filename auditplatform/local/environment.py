"""Where things are. The settings call these, so none of them starts or writes anything."""

import hashlib
import os
from pathlib import Path
from urllib.parse import quote, unquote, urlsplit

import platformdirs

NAME = "auditplatform"
# Child processes start here, so that `python -m` finds this very copy of the code and nothing else by its names.
IMPORT_ROOT = Path(__file__).resolve().parents[2]


def is_root() -> bool:
    return os.geteuid() == 0


def is_demo() -> bool:
    return os.environ.get("AUDITPLATFORM_DEMO") == "1"


def data_home() -> Path:
    if chosen := os.environ.get("AUDITPLATFORM_HOME"):
        return Path(chosen).expanduser().resolve()
    # PostgreSQL refuses to run as root, and its own user cannot enter root's folder.
    return Path("/var/lib", NAME) if is_root() else platformdirs.user_data_path(NAME).resolve()


def socket_folder(home: Path) -> Path:
    """Outside the home, whose path may be longer than a socket's can be. Not in TMPDIR: all commands must agree."""
    digest = hashlib.sha256(os.fsencode(home)).hexdigest()[:16]
    return Path("/tmp", f"{NAME}-{os.geteuid()}-{digest}")


def upload_folder() -> Path:
    return data_home() / ("demo-uploads" if is_demo() else "uploads")


def private_database_url(home: Path) -> str:
    return f"postgresql://{NAME}@{quote(str(socket_folder(home) / 'postgres'), safe='')}:5432/{NAME}"


def database_url() -> str:
    url = os.environ.get("DATABASE_URL") or private_database_url(data_home())
    if is_demo():
        return with_database(url, f"{unquote(urlsplit(url).path[1:]) or NAME}_demo")
    return url


def with_database(url: str, name: str) -> str:
    """The address of another database on the same server."""
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc}/{quote(name, safe='')}" + (f"?{parts.query}" if parts.query else "")


def redis_url() -> str:
    return os.environ.get("REDIS_URL") or f"redis+socket://{socket_folder(data_home())}/redis.sock"


def secret_key_file() -> Path:
    return data_home() / "secret-key"


def secret_key() -> str:
    """Empty until a command has made the home. Django refuses to sign anything with an empty key."""
    if given := os.environ.get("SECRET_KEY"):
        return given
    try:
        return secret_key_file().read_text().strip()
    except OSError:
        return ""
