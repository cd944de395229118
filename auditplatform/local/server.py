"""A private server that outlives the command which started it, so that other commands can share it."""

import os
import signal
import subprocess
from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from auditplatform.local import LaunchError, environment
from auditplatform.local.home import is_locked, locked
from auditplatform.local.lifetime import wait_for

ATTEMPTS = 3
# Recovery after a crash replays the log, which takes a while after a large import.
START_SECONDS = 600
STOP_SECONDS = 60


class Server(ABC):
    """The server inherits a lock and holds it for life. Unlike a process id, that cannot go stale or be reused."""

    name: str
    stop_signal: signal.Signals

    def __init__(self, home: Path) -> None:
        self.home = home
        self.sockets = environment.socket_folder(home)
        self.pid_file = home / "run" / f"{self.name.lower()}.pid"
        self.log = home / "run" / f"{self.name.lower()}.log"
        self.child: subprocess.Popen[bytes] | None = None

    @abstractmethod
    def launch(self) -> None: ...

    @abstractmethod
    def answers(self) -> bool: ...

    def is_running(self) -> bool:
        return is_locked(self.pid_file)

    def last_pid(self) -> str:
        return self.pid_file.read_text()

    def start(self) -> None:
        # What is left of a killed server holds the lock for a moment, and looks like one that is starting.
        for _ in range(ATTEMPTS):
            if not self.is_running():
                self.launch()
            if not wait_for(lambda: self.answers() or not self.is_running(), seconds=START_SECONDS):
                break
            if self.is_running():
                return
        last_words = "\n".join(self.log.read_text(errors="replace").splitlines()[-10:])
        raise LaunchError(f"{self.name} did not start. The end of {self.log}:\n{last_words}")

    def stop(self) -> None:
        for number in (self.stop_signal, signal.SIGKILL):
            if self.is_running() and (pid := self.last_pid()):
                with suppress(ProcessLookupError):
                    os.kill(int(pid), number)
                wait_for(lambda: not self.is_running(), seconds=STOP_SECONDS)
        if self.child:
            self.child.wait()

    def spawn(self, command: Sequence[str | Path], *, pass_fds: Sequence[int] = (), **options: Any) -> None:
        with locked(self.pid_file) as lock, self.log.open("w") as log:
            lock.truncate(0)
            self.child = subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                pass_fds=[lock.fileno(), *pass_fds],
                start_new_session=True,  # Ctrl-C in one terminal must not reach a server that others use.
                **options,
            )
            lock.write(str(self.child.pid))
