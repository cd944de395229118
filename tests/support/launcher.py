"""Runs the real `auditplatform` command, as a user would, in a home of its own."""

import os
import re
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import psycopg

from auditplatform.local import environment
from auditplatform.local.lifetime import wait_for
from auditplatform.local.services import Services
from tests.support.corpus import CHECKOUT

COMMAND = [sys.executable, str(CHECKOUT / "manage.py")]
PATIENCE = 900
INHERITED_BY_ACCIDENT = {"DATABASE_URL", "REDIS_URL", "SECRET_KEY", "DJANGO_SETTINGS_MODULE", "PYTHONUNBUFFERED"}


class Running:
    """`serve` or `demo`, from the moment it says that it is up."""

    def __init__(self, process: subprocess.Popen, log: Path) -> None:
        self.process = process
        self.log = log
        self.seen: set[psutil.Process] = set()

    def wait_until_up(self) -> None:
        wait_for(lambda: "Ctrl-C" in self.output or self.process.poll() is not None, seconds=PATIENCE)
        assert "Ctrl-C" in self.output, self.output
        self.url = re.search(r"running at (\S+)", self.output)[1]
        self.descendants()

    @property
    def output(self) -> str:
        return self.log.read_text()

    def descendants(self) -> list[psutil.Process]:
        """Those still alive, also after the launcher has gone."""
        if self.process.poll() is None:
            self.seen.update(psutil.Process(self.process.pid).children(recursive=True))
        return [process for process in self.seen if is_alive(process)]

    def stop(self, signal: int) -> int:
        self.descendants()
        self.process.send_signal(signal)
        return self.process.wait(PATIENCE)

    def kill_everything(self) -> None:
        # Frozen first, or the survivors would tidy up after the first to die.
        everyone = [*self.descendants(), *([psutil.Process(self.process.pid)] if self.process.poll() is None else [])]
        for act in (psutil.Process.suspend, psutil.Process.kill):
            for process in everyone:
                with suppress(psutil.NoSuchProcess):
                    act(process)
        self.process.wait()


class Launcher:
    def __init__(self, home: Path, logs: Path) -> None:
        self.home = home
        self.logs = logs
        self.variables = {name: value for name, value in os.environ.items() if name not in INHERITED_BY_ACCIDENT}
        self.variables["AUDITPLATFORM_HOME"] = str(home)
        self.started: list[Running] = []

    def run(self, *arguments: str, **variables: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            [*COMMAND, *arguments], env=self.variables | variables, capture_output=True, text=True, timeout=PATIENCE
        )

    def start(self, command: str) -> Running:
        log = self.logs / f"{command}-{len(self.started)}.log"
        with log.open("w") as file:
            process = subprocess.Popen([*COMMAND, command, "--port", "0"], env=self.variables, stdout=file, stderr=file)
        running = Running(process, log)
        self.started.append(running)
        running.wait_until_up()
        return running

    def query(self, statement: str, *, database: str = "auditplatform") -> list[tuple]:
        url = environment.with_database(environment.private_database_url(self.home), database)
        with psycopg.connect(url) as connection:
            return connection.execute(statement).fetchall()

    @contextmanager
    def postgres(self) -> Iterator[psycopg.Connection]:
        """A connection to the home's server, which is started for it, and stopped by the next command to end."""
        services = Services(self.home)
        services.needed = [services.servers["DATABASE_URL"]]  # Whatever server this test run uses.
        services.start()
        url = environment.with_database(environment.private_database_url(self.home), "postgres")
        with psycopg.connect(url, autocommit=True) as connection:
            yield connection

    def running_servers(self) -> list[str]:
        return [server.name for server in Services(self.home).servers.values() if server.is_running()]

    def clean_up(self) -> None:
        for running in self.started:
            running.kill_everything()
        if (self.home / "run").is_dir():
            Services(self.home).stop_if_unused()


def is_alive(process: psutil.Process) -> bool:
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False
