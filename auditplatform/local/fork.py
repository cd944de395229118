"""`python -m …` as a copy of this process, so that Django and the site are loaded, and in memory, only once."""

import gc
import os
import runpy
import signal
import sys
import traceback
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from django.db import connections

from auditplatform.local.environment import IMPORT_ROOT


class Fork:
    """As much of `subprocess.Popen` as the launcher uses. The copy leads a session of its own."""

    def __init__(self, words: Sequence[str], pass_fds: Sequence[int]) -> None:
        connections.close_all()
        _flush()
        gc.freeze()  # Or the copy's garbage collector would write to, and so duplicate, all that it inherits.
        self.returncode: int | None = None
        self.pid = os.fork()
        if self.pid == 0:
            _become(words, pass_fds)

    def poll(self, options: int = os.WNOHANG) -> int | None:
        if self.returncode is None:
            pid, status = os.waitpid(self.pid, options)
            self.returncode = os.waitstatus_to_exitcode(status) if pid else None
        return self.returncode

    def wait(self) -> int | None:
        return self.poll(0)

    def terminate(self) -> None:
        if self.poll() is None:
            os.kill(self.pid, signal.SIGTERM)


def _become(words: Sequence[str], pass_fds: Sequence[int]) -> None:
    """Never returns, since the launcher's `finally` blocks are not the copy's to run."""
    status = 1
    try:
        os.setsid()
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, signal.SIG_DFL)
        _let_go_of_files(but={1, 2, *pass_fds})
        os.chdir(IMPORT_ROOT)
        sys.argv = list(words)
        runpy.run_module(words[0], run_name="__main__", alter_sys=True)
        status = 0
    except SystemExit as ending:
        status = ending.code if isinstance(ending.code, int) else int(bool(ending.code))
    except BaseException:
        traceback.print_exc()
    finally:
        _flush()
        os._exit(status)


def _let_go_of_files(but: set[int]) -> None:
    """Locks and pipes must end with the launcher. Their numbers stay taken, since objects here still know them."""
    nothing = os.open(os.devnull, os.O_RDWR)
    for descriptor in {int(entry.name) for entry in Path("/dev/fd").iterdir()} - but - {nothing}:
        os.dup2(nothing, descriptor)


def _flush() -> None:
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError):
            stream.flush()
