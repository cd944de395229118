"""Commands share one private PostgreSQL and Redis: the first in starts them, and the last out stops them."""

import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from auditplatform.local import LaunchError, environment
from auditplatform.local.home import is_locked, locked, make_home
from auditplatform.local.lifetime import if_killed
from auditplatform.local.postgres import Postgres
from auditplatform.local.redis import Redis


class Services:
    def __init__(self, home: Path) -> None:
        self.home = home
        self.sockets = environment.socket_folder(home)
        self.servers = {"DATABASE_URL": Postgres(home), "REDIS_URL": Redis(home)}
        self.needed = [server for variable, server in self.servers.items() if not os.environ.get(variable)]
        self.control = home / "run" / "control.lock"
        self.users = home / "run" / "users.lock"

    def start(self) -> None:
        with locked(self.control):
            _make_socket_folder(self.sockets)
            for server in self.needed:
                server.start()

    def revive(self) -> None:
        if not all(server.is_running() for server in self.needed):
            self.start()

    def stop_if_unused(self) -> None:
        with locked(self.control):
            if not is_locked(self.users):
                for server in self.servers.values():
                    server.stop()
                if _is_our_folder(self.sockets):
                    shutil.rmtree(self.sockets)


@contextmanager
def running_services() -> Iterator[Services]:
    """Keep up whichever of the two has no address in the environment."""
    services = Services(environment.data_home())
    if not services.needed:
        yield services
        return
    make_home(services.home)
    with if_killed(sys.executable, "-m", __name__, str(services.home)):
        try:
            with locked(services.users, shared=True):
                services.start()
                yield services
        finally:
            services.stop_if_unused()


def _is_our_folder(path: Path) -> bool:
    return not path.is_symlink() and path.is_dir() and path.stat().st_uid == os.geteuid()


def _make_socket_folder(folder: Path) -> None:
    with suppress(FileExistsError):
        folder.mkdir(mode=0o700)
    if not _is_our_folder(folder):
        raise LaunchError(f"{folder} is not a folder of yours. Have it removed, or choose another AUDITPLATFORM_HOME.")
    if environment.is_root():
        folder.chmod(0o711)


if __name__ == "__main__":
    Services(Path(sys.argv[1])).stop_if_unused()
