"""The PostgreSQL that both products use, and the processes that the benchmark starts."""

import os
import signal
import subprocess
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import psycopg

from auditplatform.local import environment
from auditplatform.local.lifetime import if_killed, wait_for
from auditplatform.local.site import claim_port
from benchmarks.peer.client import Client

START_SECONDS = 300


def url_of(database: str) -> str:
    return environment.with_database(environment.database_url(), database)


def ask(database: str, statement: str) -> Any:
    """The first value of the answer, if there is one."""
    with psycopg.connect(url_of(database), autocommit=True) as connection:
        cursor = connection.execute(statement)
        return (cursor.fetchone() or [None])[0] if cursor.description else None


def tidy(database: str) -> None:
    """Does now what PostgreSQL would soon do by itself, in the middle of a measurement."""
    ask(database, "VACUUM ANALYZE")
    ask(database, "CHECKPOINT")


@contextmanager
def copy_of(template: str, name: str) -> Iterator[str]:
    drop = f"DROP DATABASE IF EXISTS {name} WITH (FORCE)"
    ask("postgres", drop)
    ask("postgres", f"CREATE DATABASE {name} TEMPLATE {template} STRATEGY FILE_COPY")
    try:
        yield name
    finally:
        ask("postgres", drop)


def kept(name: str, template: str, fill: Callable[[str], object]) -> str:
    """A database that is built once for each work folder. It gets its name only when it is whole."""
    if not ask("postgres", f"SELECT 1 FROM pg_database WHERE datname = '{name}'"):
        with copy_of(template, "draft") as draft:
            fill(draft)
            tidy(draft)
            ask("postgres", f"ALTER DATABASE {draft} RENAME TO {name}")
    return name


def free_port() -> int:
    with claim_port(0) as listener:
        return int(listener.getsockname()[1])


@contextmanager
def serving(
    command: Sequence[str | Path], variables: Mapping[str, str], port: int, health: str, log_name: str
) -> Iterator[int]:
    """Gives the process's id, once `health` answers."""
    log_path = environment.data_home() / log_name
    with log_path.open("a") as log:
        process = subprocess.Popen(
            command, env=variables, stdin=subprocess.DEVNULL, stdout=log, stderr=log, start_new_session=True
        )

    def answers() -> bool:
        with suppress(OSError):
            return bool(Client(port).get(health))
        return False

    try:
        with if_killed("kill", str(process.pid)):
            if not wait_for(lambda: process.poll() is not None or answers(), seconds=START_SECONDS) or process.poll():
                raise RuntimeError(f"The server did not start:\n{log_path.read_text()[-2000:]}")
            yield process.pid
    finally:
        process.terminate()
        try:
            process.wait(60)
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
