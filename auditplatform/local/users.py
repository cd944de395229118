"""Who runs a program. PostgreSQL refuses to be root, so root hands it to an unprivileged user."""

import pwd
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from auditplatform.local import LaunchError, environment


@dataclass(frozen=True)
class User:
    """Without ids, whoever runs the launcher."""

    uid: int = -1
    gid: int = -1

    @property
    def popen_options(self) -> dict[str, Any]:
        return {} if self.uid == -1 else {"user": self.uid, "group": self.gid, "extra_groups": []}

    def can_enter(self, folder: Path) -> bool:
        command = ["/bin/sh", "-c", 'cd "$0"', str(folder)]
        return subprocess.run(command, capture_output=True, cwd="/", **self.popen_options).returncode == 0


def postgres_user(data: Path) -> User:
    if not environment.is_root():
        return User()
    if data.exists() and (status := data.stat()).st_uid != 0:
        return User(status.st_uid, status.st_gid)
    for name in ("postgres", "nobody"):
        try:
            entry = pwd.getpwnam(name)
        except KeyError:
            continue
        return User(entry.pw_uid, entry.pw_gid)
    raise LaunchError("PostgreSQL cannot run as root, and there is no user 'postgres' or 'nobody'. Use another user.")
