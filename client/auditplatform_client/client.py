from __future__ import annotations

import atexit
import contextlib
import hashlib
import json
import logging
import operator
import os
import re
import threading
import time
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from auditplatform_client import rows
from auditplatform_client.bugs import BugReports
from auditplatform_client.gate import CONTINUE, WAIT, Gate
from auditplatform_client.sender import Sender
from auditplatform_client.server import CallFailed, Server
from auditplatform_client.spool import CALL, ROLLOUTS, Spool

log = logging.getLogger("auditplatform_client")

BATCH_SECONDS = 2.0
LONGEST_PAUSE = 30.0
REFRESH_SECONDS = 30.0
CLOSE_SECONDS = 30.0


class Client:
    """One run's link to the server. Only the questions, bug reports, `flush` and `close` ever wait for it."""

    def __init__(
        self,
        url: str | None = None,
        token: str | None = None,
        *,
        run: str,
        environment: str,
        spool: str | os.PathLike[str] | None = None,
        gate_every: int | None = None,
        continue_if_unreachable_for: float | None = None,
        poll_seconds: float = 5.0,
        timeout: float = 60.0,
    ) -> None:
        if not run.strip() or len(run) > 200 or not run.isprintable():
            raise ValueError("Give the run a name of 1 to 200 printable characters.")
        if not re.fullmatch(r"[-\w]{1,100}", environment):
            raise ValueError("Give the environment's short name, as its Gates tab shows it.")
        if gate_every is not None and operator.index(gate_every) < 1:
            raise ValueError("gate_every is a number of steps, from 1.")
        self.run, self.environment, self.poll_seconds = run.strip(), environment, poll_seconds
        url, token = url or os.getenv("AUDITPLATFORM_URL", ""), token or os.getenv("AUDITPLATFORM_TOKEN", "")
        self._server = Server(url or "", token or "", timeout)
        # One folder can serve many runs, and nothing goes to a server that it was not meant for.
        key = hashlib.sha256(json.dumps([self._server.url, self.run, environment]).encode()).hexdigest()[:12]
        root = Path(spool or os.getenv("AUDITPLATFORM_SPOOL") or "~/.local/state/auditplatform-client")
        self._spool = Spool(root.expanduser().absolute() / f"{environment[:50]}-{key}")
        self._sender = Sender(self._server, self._spool, self.run)
        self._gate = Gate(self._server, self._spool, self.run, environment, gate_every, continue_if_unreachable_for)
        self.bugs = BugReports(self._gate, environment, self._line, poll_seconds)
        self._is_closed = False
        self._start()
        atexit.register(self.close)

    @property
    def folder(self) -> Path:
        """This run's part of the spool, with `waiting` and `refused` in it."""
        return self._spool.folder

    @property
    def added(self) -> int:
        """How many of the rollouts that this process delivered were new to the server."""
        return self._sender.added

    @property
    def refused(self) -> int:
        return self._sender.refused

    def send(self, rollouts: Mapping[str, Any] | Iterable[Mapping[str, Any]], **shared: Any) -> None:
        """Spool one native rollout or many. `shared` fills in fields, such as `step`, that a rollout leaves out."""
        self._keep_running()
        each = [rollouts] if isinstance(rollouts, Mapping) else rollouts
        for content in rows.in_files(self._line({**shared, **rollout}) for rollout in each):
            self._spool.add(content, ROLLOUTS)

    def checkpoint(self, step: int, name: str = "") -> None:
        """Record that the model was saved after this step, so that rollback advice can name it."""
        self._call_later("checkpoints/", step=operator.index(step), name=str(name))

    def parent(self, run: str, *, step: int, kind: str = "continued") -> None:
        """Record that this run was `continued` or `distilled` from another, at that run's `step`."""
        if kind not in ("continued", "distilled"):
            raise ValueError('kind is "continued" or "distilled".')
        self._call_later("parents/", parent=run, step=operator.index(step), kind=kind)

    def is_cleared(self, environment: str | None = None) -> bool:
        """Whether this environment, or another, is cleared for training now. Raises Refused or Unreachable."""
        return self._server.is_cleared(environment or self.environment)

    def wait_at_gate(self, step: int) -> bool:
        """Call it after each step's rollouts. True is continue and False is stop. Raises Refused."""
        while (answer := self.check_gate(step)) == WAIT:
            time.sleep(self.poll_seconds)
        return answer == CONTINUE

    def check_gate(self, step: int) -> str:
        """One try: "continue", "wait" or "stop". For processes that must share the answer while they wait."""
        self._keep_running()
        answer = self._gate.check(operator.index(step), lambda: self.flush(self.poll_seconds))
        if answer == WAIT:
            self.bugs.follow_freezes()
        return answer

    def flush(self, timeout: float | None = None) -> bool:
        """Wait until all that is in the spool now has been delivered or refused. False if the time ran out."""
        self._keep_running()
        deadline = float("inf") if timeout is None else time.monotonic() + timeout
        waiting, pause = set(self._spool.names()), 0.005
        self._wake.set()
        while waiting and time.monotonic() < deadline:
            time.sleep(pause)
            pause = min(0.25, pause * 1.3)
            waiting &= set(self._spool.names())
        return not waiting

    def resend_refused(self) -> None:
        """Once the cause is mended, on the server or in the files."""
        for kept in sorted(self._spool.refused.iterdir()):
            if kept.suffix in (ROLLOUTS, CALL):
                with contextlib.suppress(FileNotFoundError):  # Another process was first.
                    kept.with_suffix(".txt").unlink(missing_ok=True)
                    kept.replace(self._spool.waiting / kept.name)

    def close(self, timeout: float | None = CLOSE_SECONDS) -> bool:
        """Whether everything was delivered. The rest goes with the next client of this run."""
        if self._is_closed or self._process != os.getpid():
            return not self._spool.names()
        atexit.unregister(self.close)
        try:
            if not (is_empty := self.flush(timeout)):
                log.warning("Not everything was delivered. It waits in %s for this run's next client.", self.folder)
        finally:
            self._is_closed = True
            self._wake.set()
            self._ended.set()
        if self.refused:
            log.warning("The server refused %d rows. They are in %s.", self.refused, self._spool.refused)
        return is_empty

    def __enter__(self) -> Client:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _line(self, rollout: Mapping[str, Any]) -> bytes:
        self._keep_running()
        environment = str(rollout.get("environment") or self.environment)
        self._gate.include(environment, rollout.get("step"))
        return rows.line_of(rollout, environment)

    def _call_later(self, path: str, **fields: Any) -> None:
        self._keep_running()
        body = {"run": self.run, "environment": self.environment, **fields}
        self._spool.add(json.dumps({"path": path, "body": body}, default=rows.plain).encode(), CALL)

    def _keep_running(self) -> None:
        if self._is_closed:
            raise RuntimeError("This client is closed.")
        if self._process != os.getpid():  # A fork has no threads.
            self._start()

    def _start(self) -> None:
        self._process, self._wake, self._ended = os.getpid(), threading.Event(), threading.Event()
        for work in (self._keep_sending, self._keep_refreshing):
            threading.Thread(target=work, name="auditplatform-client", daemon=True).start()

    def _keep_sending(self) -> None:
        pause, trouble = BATCH_SECONDS, ""
        while not self._is_closed:
            try:
                self._sender.send_all()
                pause, trouble = BATCH_SECONDS, ""
            except Exception as error:  # Whatever it was, the rollouts are safe and this thread must live on.
                if str(error) != trouble:
                    is_expected = isinstance(error, (CallFailed, OSError))
                    log.warning("%s Rollouts wait in %s.", error, self.folder, exc_info=not is_expected)
                pause, trouble = min(LONGEST_PAUSE, pause * 2), str(error)
            self._wake.wait(pause)
            self._wake.clear()

    def _keep_refreshing(self) -> None:
        with contextlib.suppress(CallFailed):  # The sender or the next gate reports it.
            self._gate.fetch_schedule()
        while not self._ended.wait(REFRESH_SECONDS):
            with contextlib.suppress(CallFailed, OSError):
                self._gate.refresh()
