"""One fault, from finding the moment to the site's return."""

import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from itertools import count
from typing import Any

import psycopg
from django.db import connection

from auditplatform.faults import DrillError
from auditplatform.faults.ledger import Kind
from auditplatform.faults.people import READING_SECONDS, UPLOAD_ROWS
from auditplatform.faults.stack import PATIENCE_SECONDS, Fault, Stack, frozen
from auditplatform.faults.team import Team
from auditplatform.local.lifetime import wait_for

ATTEMPTS = 6
# After an earlier fault, an upload may have to wait for the sweep, and then its turn.
UPLOAD_SECONDS = 180
# Long enough for an answer that the web server had already written to arrive.
SETTLING_SECONDS = 0.3


class Striker:
    def __init__(self, stack: Stack, team: Team) -> None:
        self.stack, self.team = stack, team
        self.files = (f"upload{number}.jsonl" for number in count(1))

    def wait_until(self, condition: Callable[[], object], seconds: float) -> bool:
        def revived_and_met() -> object:
            self.stack.revive()
            return condition()

        return wait_for(revived_and_met, seconds=seconds)

    def rest(self, seconds: float) -> None:
        self.wait_until(lambda: False, seconds)

    def strike(self, fault: Fault, outage: float) -> dict[str, Any]:
        with self._import_held() as unread, self._requests_held() as requests:
            destroyed = fault.strike(self.stack)
        connection.close()
        struck_at, before = time.monotonic(), self._verdicts()
        self.team.pace.allow_one_each()
        time.sleep(outage)
        if fault.verdicts_go_on and not wait_for(lambda: self._verdicts() > before, seconds=PATIENCE_SECONDS):
            self.team.ledger.mishaps.append(f"{fault.name}: no verdict was taken until it was back")
        meanwhile, down = self._verdicts() - before, time.monotonic() - struck_at
        if not self.wait_until(self.stack.site.answers, PATIENCE_SECONDS):
            raise DrillError(f"{fault.name}: the site did not come back.")
        self.team.pace.allow_one_each()
        return {
            "fault": fault.name,
            "in_flight": requests | {"rows of an upload": unread},
            "destroyed": destroyed,
            "took_effect": fault.took_effect(self.stack),
            "down_seconds": round(down, 1),
            "verdicts_meanwhile": meanwhile,
        }

    def _verdicts(self) -> int:
        return len(self.team.ledger.acknowledged(Kind.VERDICT))

    @contextmanager
    def _import_held(self) -> Iterator[int]:
        """A worker has stored part of a new upload, and waits on our lock to commit more. Yields the rows to come."""
        with closing(psycopg.connect(**connection.get_connection_params())) as holder:
            for _ in range(ATTEMPTS):
                self.team.files_wanted.put(name := next(self.files))
                if unread := UPLOAD_ROWS - self._lock_import(holder, name):
                    yield unread
                    return
                holder.rollback()  # It was read to the end before we looked.
        raise DrillError("No import could be caught half-way.")

    def _lock_import(self, holder: psycopg.Connection, name: str) -> int:
        begun = "SELECT added FROM rollouts_import WHERE name = %s AND added > 0 FOR NO KEY UPDATE"
        blocked = "SELECT 1 FROM pg_locks WHERE NOT granted AND pg_backend_pid() = ANY(pg_blocking_pids(pid))"
        deadline = time.monotonic() + UPLOAD_SECONDS
        while not (row := holder.execute(begun, [name]).fetchone()):
            holder.rollback()
            if time.monotonic() > deadline:
                raise DrillError(f"No worker began to read {name}.")
            self.stack.revive()
            time.sleep(0.02)
        if row[0] < UPLOAD_ROWS and not wait_for(lambda: holder.execute(blocked).fetchone(), seconds=PATIENCE_SECONDS):
            raise DrillError(f"The worker stopped reading {name}.")
        return row[0]

    @contextmanager
    def _requests_held(self) -> Iterator[dict[str, int]]:
        """The web server is frozen with a verdict and a batch unanswered. Yields how many of each."""
        kinds = {"verdicts": Kind.VERDICT, "API batches": Kind.BATCH}
        ledger = self.team.ledger
        for _ in range(ATTEMPTS):
            self.team.pace.rush()
            if wait_for(lambda: all(map(ledger.in_flight, kinds.values())), seconds=READING_SECONDS[1]):
                sent = {what: ledger.in_flight(kind) for what, kind in kinds.items()}
                with frozen([self.stack.web]):
                    time.sleep(SETTLING_SECONDS)
                    held = {what: len(sent[what] & ledger.in_flight(kind)) for what, kind in kinds.items()}
                    if all(held.values()):
                        yield held
                        return
            time.sleep(1)
        raise DrillError("No verdict and batch could be caught in flight together.")
