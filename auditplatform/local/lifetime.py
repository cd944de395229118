"""Making sure that clean-up happens, however this process ends."""

import multiprocessing
import shlex
import signal
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType

from auditplatform.local import LaunchError
from auditplatform.local.environment import IMPORT_ROOT


def interrupt_on_signals() -> None:
    """Treat a termination or a closed terminal like Ctrl-C, so that `finally` blocks run. Only the first one counts."""
    numbers = [signal.SIGINT, signal.SIGTERM]
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # Respect nohup.
        numbers.append(signal.SIGHUP)

    def interrupt(received: int, frame: FrameType | None) -> None:
        for number in numbers:
            signal.signal(number, lambda *_: None)
        raise KeyboardInterrupt(received)

    for number in numbers:
        signal.signal(number, interrupt)


@contextmanager
def if_killed(*command: str) -> Iterator[None]:
    """Run `command` if this process is killed inside the block: a small shell notices that its input has closed."""
    watcher = subprocess.Popen(
        ["/bin/sh", "-c", f"read -r _ || {shlex.join(command)}"],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        cwd=IMPORT_ROOT,
        start_new_session=True,
    )
    try:
        yield
    finally:
        watcher.communicate(b"\n")


def run_in_a_child(work: Callable[[], None]) -> None:
    """Python seldom gives memory back, but a process that ends does. Close database connections first."""

    def run() -> None:
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches both, and the parent answers it.
        work()

    child = multiprocessing.get_context("fork").Process(target=run)
    child.start()
    try:
        with if_killed("kill", "-s", "KILL", str(child.pid)):
            child.join()
    finally:
        child.kill()
        child.join()
    if child.exitcode:
        raise LaunchError("The database could not be prepared. See the output above.")


def wait_for(condition: Callable[[], object], *, seconds: float, pause: float = 0.05) -> bool:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(pause)
    return True
