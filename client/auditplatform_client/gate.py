"""Knows which steps are gates without asking, so that any other step costs the trainer nothing."""

from __future__ import annotations

import contextlib
import json
import logging
import time
import urllib.parse
from collections.abc import Callable
from numbers import Integral

from auditplatform_client.server import Server, Throttled, Unreachable
from auditplatform_client.spool import Spool, write_whole

log = logging.getLogger("auditplatform_client")

CONTINUE, WAIT, STOP = "continue", "wait", "stop"


class Gate:
    def __init__(
        self, server: Server, spool: Spool, run: str, environment: str, every: int | None, give_up_after: float | None
    ) -> None:
        self.server, self.spool, self.run = server, spool, run
        self.environments = frozenset([environment])
        self._left_at: dict[str, int] = {}  # The step that was under way when the run moved out of each.
        self.give_up_after = give_up_after
        self._own = [every] if every else []  # The trainer's word, beside the server's schedule.
        self._remembered = spool.folder / "schedule.json"
        self._every: list[int] | None = None
        with contextlib.suppress(OSError, ValueError):
            self._every = _boundaries(json.loads(self._remembered.read_bytes()))
        self._passed = 0  # The last step that was let through.
        self._is_held = False  # The server's last word was wait or stop.
        self._went_on_blind = False
        self._answers_owed = 0
        self._silent_since: float | None = None
        self._said = ""

    def refresh(self) -> None:
        """For the background: a policy can be set, and a run stopped, between two gates."""
        self.fetch_schedule()
        if (step := self._passed) and not self.spool.names() and self._ask(step) != CONTINUE and step == self._passed:
            self._is_held = True

    def include(self, environment: str, step: object) -> None:
        """A rollout that was under way when the run moved does not bring it back. One of a later step does."""
        if not (isinstance(step, Integral) and int(step) <= self._left_at.get(environment, -1)):
            self.environments |= {environment}

    def move(self, old: str, new: str) -> None:
        """A frozen environment holds whoever names it, so a run that has left one must stop naming it."""
        self.environments = self.environments - {old} | {new}
        self._left_at[old] = self._passed + 1
        # This step's and the next: the server ties the run's other gates to `new` only once it has rollouts there.
        self._answers_owed = 2

    def check(self, step: int, flush: Callable[[], bool]) -> str:
        """One try, of bounded length. Raises Refused."""
        if step < self._passed:  # The trainer went back to a checkpoint.
            self._passed = 0
        if self._is_due(step):
            answer = self._try(step, flush)
            if answer != CONTINUE:
                return answer
        self._answers_owed = max(0, self._answers_owed - 1)
        self._passed, self._silent_since, self._said = step, None, ""
        return CONTINUE

    def _is_due(self, step: int) -> bool:
        if self._is_held or self._answers_owed:
            return True
        if self._every is None and not self._own:  # Then any step may be a gate.
            return step > 0 and not self._went_on_blind
        return any(step // every > self._passed // every for every in self._own + (self._every or []))

    def _try(self, step: int, flush: Callable[[], bool]) -> str:
        self._silent_since = since = self._silent_since or time.monotonic()
        try:
            if self._every is None:
                self.fetch_schedule()
                if not self._is_due(step):
                    return CONTINUE
            before = self.spool.names()
            if not flush():
                if set(before) - set(self.spool.names()):
                    self._silent_since = None  # A backlog is draining.
                    return WAIT
                self.fetch_schedule()  # It names the cause, which may be a token that has expired.
                raise Unreachable(f"Some rollouts in {self.spool.waiting} are not delivered yet.")
            answer = self._ask(step)
        except Throttled as error:  # That is no outage, so it never opens a gate.
            self._silent_since = None
            self._say(f"Waiting at step {step}. {error}")
            return WAIT
        except Unreachable as error:
            return self._without_server(step, error, time.monotonic() - since)
        was_held, self._is_held, self._silent_since = self._is_held, answer != CONTINUE, None
        if was_held or self._is_held:
            self._say(f"The gate at step {step} says {answer}.")
        return answer

    def _without_server(self, step: int, error: Unreachable, silent_for: float) -> str:
        # An outage does not open a gate that is known to be shut.
        if self.give_up_after is None or self._is_held or silent_for < self.give_up_after:
            self._say(f"Waiting at step {step}. {error}")
            return WAIT
        self._went_on_blind = True
        self._say(f"Going on past step {step} without the gate's answer. {error}")
        return CONTINUE

    def fetch_schedule(self) -> None:
        query = urllib.parse.urlencode({"run": self.run, "environment": sorted(self.environments)}, doseq=True)
        every = _boundaries(self.server.call(f"gate/schedule/?{query}", expect="every")["every"])
        if every is None:
            raise Unreachable("The server's schedule of gates cannot be read.")
        if every != self._every:
            with contextlib.suppress(OSError):  # First, or a trainer that ends at once would forget it.
                write_whole(self._remembered, json.dumps(every).encode())
            self._every = every

    def _ask(self, step: int) -> str:
        question = {"run": self.run, "environments": sorted(self.environments), "step": step}
        answer = self.server.call("gate/", json.dumps(question).encode(), expect="answer")["answer"]
        if answer not in (CONTINUE, WAIT, STOP):
            raise Unreachable(f"The gate's answer {answer!r} is not known to this client.")
        return str(answer)

    def _say(self, message: str) -> None:
        if message != self._said:
            self._said = message
            log.warning("%s", message)


def _boundaries(every: object) -> list[int] | None:
    return every if isinstance(every, list) and all(isinstance(each, int) and each > 0 for each in every) else None
