import os
import shutil
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from psycopg import pq

from auditplatform.local import LaunchError, environment
from auditplatform.local.programs import find_postgres
from auditplatform.local.server import Server
from auditplatform.local.users import User, postgres_user

LOCALE = "en_US.UTF-8" if sys.platform == "darwin" else "C.UTF-8"
# By default the server's log quotes failing statements and rows, which hold transcripts.
DISCREET_LOG = ["-c", "log_min_error_statement=panic", "-c", "log_error_verbosity=terse"]


class Postgres(Server):
    name = "PostgreSQL"
    stop_signal = signal.SIGINT  # A fast shutdown, which does not wait for clients.

    @property
    def data(self) -> Path:
        return self.home / "postgres"

    def launch(self) -> None:
        user = postgres_user(self.data)
        major = int((self.data / "PG_VERSION").read_text()) if self.data.exists() else None
        programs = find_postgres(self.home, user=user, major=major)
        if major is None:
            self._create_cluster(programs, user)
        sockets = self.sockets / "postgres"
        _make_folder(sockets, user)
        self._clear_stale_locks(self.data / "postmaster.pid", sockets / ".s.PGSQL.5432.lock")
        with _running_on(self.data, user) as (data, options):
            listen = ["-k", str(sockets), "-p", "5432", "-h", ""]
            self.spawn([programs / "postgres", "-D", data, *listen, *DISCREET_LOG], **options)

    def answers(self) -> bool:
        url = environment.with_database(environment.private_database_url(self.home), "postgres")
        return pq.PGconn.ping(f"{url}?connect_timeout=2".encode()) == pq.Ping.OK

    def _create_cluster(self, programs: Path, user: User) -> None:
        # Made aside and then renamed, so that a kill cannot leave half a cluster.
        draft = self.home / "postgres-draft"
        shutil.rmtree(draft, ignore_errors=True)
        _make_folder(draft, user)
        # No password: there is no TCP port, and the socket's folder is private.
        choices = ["--username", environment.NAME, "--auth", "trust", "--encoding", "UTF8", "--locale", LOCALE]
        with _running_on(draft, user) as (data, options):
            made = subprocess.run(
                [programs / "initdb", "-D", data, *choices], capture_output=True, text=True, **options
            )
        if made.returncode:
            raise LaunchError(f"PostgreSQL could not make its data folder in {self.home}:\n{made.stderr}")
        draft.rename(self.data)

    def _clear_stale_locks(self, *files: Path) -> None:
        """Our last server is known to be dead, but PostgreSQL would believe any process that has its id now."""
        for file in files:
            if file.exists() and file.read_text(errors="replace").partition("\n")[0] == self.last_pid():
                file.unlink()


def _make_folder(folder: Path, user: User) -> None:
    folder.mkdir(mode=0o700, exist_ok=True)
    os.chown(folder, user.uid, user.gid)


@contextmanager
def _running_on(data: Path, user: User) -> Iterator[tuple[str, dict[str, Any]]]:
    """A path by which `user` reaches `data`, and the options that start a program as them."""
    variables = {"PATH": os.defpath, "LC_ALL": "C"}
    if libraries := os.environ.get("LD_LIBRARY_PATH"):
        variables["LD_LIBRARY_PATH"] = libraries
    options = {"cwd": "/", "env": variables, **user.popen_options}
    if user.can_enter(data):
        yield str(data), options
        return
    if not Path("/proc/self/fd").is_dir():
        raise LaunchError(f"PostgreSQL's user cannot enter {data}. Choose another AUDITPLATFORM_HOME.")
    # A folder above is closed to the user and is not ours to loosen, so hand over this one folder, already open.
    descriptor = os.open(data, os.O_RDONLY)
    try:
        yield f"/proc/self/fd/{descriptor}", {**options, "pass_fds": [descriptor]}
    finally:
        os.close(descriptor)
