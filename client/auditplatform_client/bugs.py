"""A policy's bug reports: filing them, their rewards, and where to train while one is being fixed."""

from __future__ import annotations

import json
import logging
import operator
import time
import urllib.parse
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, fields
from typing import Any

from auditplatform_client.gate import Gate
from auditplatform_client.prompts import MARKER
from auditplatform_client.server import TOO_LARGE, Refused, Throttled, Unreachable
from auditplatform_client.spool import ROLLOUTS

log = logging.getLogger("auditplatform_client")

PENDING = "pending"
NO_REPORT, UNDELIVERED, REFUSED = "no_report", "undelivered", "refused"  # The client's own. The rest are the server's.
NOT_THE_POLICY = ("system", "developer", "user", "tool")
QUIET_SECONDS = 30.0


@dataclass(frozen=True)
class Outcome:
    """What to train one rollout on. While `reward` is None there is nothing to train on."""

    environment: str
    rollout: str
    status: str
    reward: float | None = None
    credit: str | None = None  # "rollout", or "report" for the report's tokens alone.
    original_reward: float | None = None
    id: str | None = None  # The report's.
    step: int | None = None
    by_default: bool = False
    deadline: str | None = None
    frozen: bool = False
    backup: str | None = None
    _line: bytes = field(default=b"", repr=False, compare=False)  # Of an undelivered one, to file it again.

    @property
    def is_final(self) -> bool:
        return self.status not in (PENDING, UNDELIVERED)


class BugReports:
    def __init__(
        self,
        gate: Gate,
        environment: str,
        line_of: Callable[[Mapping[str, Any]], bytes],
        poll_seconds: float,
    ) -> None:
        self._server, self._spool, self._run, self._environment = gate.server, gate.spool, gate.run, environment
        self._gate = gate
        self._line_of, self._poll_seconds, self._give_up_after = line_of, poll_seconds, gate.give_up_after
        self._quiet_until = 0.0  # So that a batch of reports meets a silent server's timeout once.
        self._notes: dict[str, str] = {}
        self._places: dict[str, str | None] = {}  # The server's last word on where to train.
        self._training_in: dict[str, str] = {}  # For each environment of which the trainer has asked that.

    def file(self, rollout: Mapping[str, Any], **shared: Any) -> Outcome:
        """In place of `send`. `reward` is the score that the policy saw. Raises Refused for a wrong token."""
        line = self._line_of({**shared, **rollout})
        row = json.loads(line)
        if not _may_hold_a_report(row):
            outcome = _without_report(row, NO_REPORT)
        elif time.monotonic() < self._quiet_until:
            outcome = _without_report(row, UNDELIVERED, line)
        else:
            try:
                outcome = self._post(line)
            except Unreachable as error:
                log.warning("%s Bug reports wait in %s.", error, self._spool.folder)
                self._quiet_until = time.monotonic() + QUIET_SECONDS
                outcome = _without_report(row, UNDELIVERED, line)
            except Refused:
                self._spool.add(line + b"\n", ROLLOUTS)
                raise
        if outcome.id is None:  # The server finds a marker in whatever the spool delivers, even after a crash.
            self._spool.add(line + b"\n", ROLLOUTS)
        return outcome

    def outcome(self, earlier: Outcome) -> Outcome:
        """One try for its present state. Raises Refused or Unreachable."""
        if earlier.status == UNDELIVERED:
            return self._post(earlier._line)
        if earlier.id is None:
            return earlier
        return self._read(self._server.call(f"bug-reports/{earlier.id}/", expect="status"))

    def wait(self, outcomes: Iterable[Outcome], timeout: float | None = None) -> list[Outcome]:
        """The same, in order, once all are final or the time has run out. Raises Refused."""
        latest = list(outcomes)
        ends_at = float("inf") if timeout is None else time.monotonic() + timeout
        heard_at, trouble = time.monotonic(), ""
        while True:
            is_last = time.monotonic() >= ends_at
            try:
                for index, one in enumerate(latest):
                    if not one.is_final:
                        latest[index] = self.outcome(one)
                        heard_at, trouble = time.monotonic(), ""
                    # One pending report is enough to wait for, so a flood costs one call a round.
                    if not latest[index].is_final and not is_last:
                        break
            except Unreachable as error:
                if str(error) != trouble:
                    log.warning("Waiting for the outcomes of bug reports. %s", error)
                trouble = str(error)
                heard_at = time.monotonic() if isinstance(error, Throttled) else heard_at
                is_last |= self._give_up_after is not None and time.monotonic() - heard_at >= self._give_up_after
            if is_last or all(one.is_final for one in latest):
                return latest
            time.sleep(max(0, min(self._poll_seconds, ends_at - time.monotonic())))

    def outcomes(
        self, *, step: int | None = None, rollout: str | None = None, environment: str | None = None
    ) -> list[Outcome]:
        """Of this run's reports that have reached the server in any way. Raises Refused or Unreachable."""
        filters = {"step": None if step is None else operator.index(step), "rollout": rollout}
        found: list[Outcome] = []
        while True:
            query = self._query(environment, **filters, cursor=found[-1].id if found else None)
            page = self._server.call(f"bug-reports/?{query}", expect="results")
            found += map(self._read, page["results"])
            if not (page.get("next") and page["results"]):
                return found

    def patched_note(self, environment: str | None = None) -> str:
        """For the start of the prompt. Empty until a reported bug is fixed. In an outage, the last one fetched."""
        environment = environment or self._environment
        try:
            self._notes[environment] = self._briefing(environment)["note"]
        except Unreachable as error:
            log.warning("%s The prompt keeps the note that it had.", error)
        return self._notes.get(environment, "")

    def backup(self, environment: str | None = None) -> str | None:
        """The cleared stand-in for a frozen environment, if the token covers one. Raises Refused or Unreachable."""
        backup: str | None = self._briefing(environment)["backup"]
        return backup

    def where_to_train(self, environment: str | None = None) -> str | None:
        """The environment if it is cleared, else its backup, else None. In an outage, the last answer if any."""
        environment = environment or self._environment
        try:
            is_cleared = self._server.is_cleared(environment)
            self._places[environment] = environment if is_cleared else None  # Even if the next call fails.
            if not is_cleared:
                self._places[environment] = self.backup(environment)
        except Unreachable as error:
            if environment not in self._places:
                raise
            log.info("%s Going by its last word on where to train.", error)
        place, before = self._places[environment], self._training_in.setdefault(environment, environment)
        if place and place != before:
            self._gate.move(before, place)
            self._training_in[environment] = place
        return place

    def follow_freezes(self) -> None:
        """While a gate waits: a trainer that goes by `where_to_train` need not wait for a frozen environment."""
        for environment in list(self._training_in):
            self.where_to_train(environment)

    def _post(self, line: bytes) -> Outcome:
        row = json.loads(line)
        body = json.dumps({"environment": row["environment"], "run": self._run, "rollout": row}).encode()
        try:
            report = self._server.call("bug-reports/", body, expect="report")["report"]
        except Refused as error:
            if error.status not in (400, TOO_LARGE):
                raise
            # The policy wrote this row, and must not be able to end the run with it.
            log.warning("The bug report of rollout %r was refused: %r", row["id"], str(error))
            return _without_report(row, REFUSED)
        self._quiet_until = 0.0
        return _without_report(row, NO_REPORT) if report is None else self._read(report)

    def _read(self, answer: Mapping[str, Any]) -> Outcome:
        outcome = Outcome(**{one.name: answer[one.name] for one in fields(Outcome) if one.name in answer})
        if outcome.frozen:
            self._places[outcome.environment] = outcome.backup
        return outcome

    def _briefing(self, environment: str | None) -> dict[str, Any]:
        return self._server.call(f"bug-reports/briefing/?{self._query(environment)}", expect="note")

    def _query(self, environment: str | None, **filters: object) -> str:
        given = {"environment": environment or self._environment, "run": self._run, **filters}
        return urllib.parse.urlencode({name: value for name, value in given.items() if value is not None})


def _may_hold_a_report(row: Mapping[str, Any]) -> bool:
    """Only to save calls: the server decides what counts. The prompt holds the marker too, so it is passed over."""
    messages = row.get("messages")
    return any(
        MARKER in json.dumps(message)
        for message in (messages if isinstance(messages, list) else [messages])
        if not (isinstance(message, dict) and message.get("role") in NOT_THE_POLICY)
    )


def _without_report(row: Mapping[str, Any], status: str, line: bytes = b"") -> Outcome:
    """A report that was not judged never gets the grader's score, which may be the very hack."""
    score, is_ordinary = row.get("reward"), status == NO_REPORT
    return Outcome(
        environment=row["environment"],
        rollout=str(row["id"]),
        status=status,
        reward=score if is_ordinary else None,
        credit="rollout" if is_ordinary else None,
        original_reward=score,
        step=row.get("step"),
        _line=line,
    )
