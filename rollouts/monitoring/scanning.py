"""Takes the built-in monitors and the patterns through a run part, a batch at a time.

A batch is read with no lock held, and stored only if nothing that it rests on has changed. So it can run twice.
"""

import logging
import time
from collections.abc import Callable
from dataclasses import dataclass, field

from django.db import transaction
from django.db.models import F, QuerySet
from django.db.models.functions import Coalesce

from rollouts.models import RunPart
from rollouts.monitoring import arrivals, comparing, patterns, roster
from rollouts.monitoring.arrivals import Arrival
from rollouts.monitoring.ledger import Ledger, Result, writing
from rollouts.monitoring.models import Monitor, Tally
from rollouts.monitors.base import Flag, ManyMonitor, Observation, Outcome, Quiet
from rollouts.monitors.base import Monitor as SingleMonitor
from rollouts.monitors.reading import Reading
from rollouts.monitors.registry import BUILT_IN
from rollouts.transcript import unpack

logger = logging.getLogger(__name__)

BATCH = 500
BATCH_SECONDS = 5  # Long transcripts make a shorter batch.
CLEAR = Result()


@dataclass
class Work:
    """One monitor's share of a batch."""

    monitor: Monitor
    through: int
    results: dict[int, Result] = field(default_factory=dict)
    observed: dict[Arrival, Observation] = field(default_factory=dict)
    inapplicable: int = 0

    def __post_init__(self) -> None:
        self.rule = BUILT_IN.get(self.monitor.key)
        self.check: Callable[[Reading], Outcome | Observation | None]
        if isinstance(self.rule, ManyMonitor):
            self.check = self.rule.observe
        elif isinstance(self.rule, SingleMonitor):
            self.check = self.rule.check
        else:
            self.check = patterns.checker(self.monitor.pattern, self.monitor.looks_in)

    def look(self, arrival: Arrival, reading: Reading) -> None:
        try:
            outcome = self.check(reading)
        except Exception as error:  # One monitor's fault on one rollout must stop neither the others nor the run.
            self.results[arrival.id] = _failure(error)
            return
        self.results[arrival.id] = Result(outcome) if isinstance(outcome, Flag) else CLEAR
        if isinstance(outcome, Observation):
            self.observed[arrival] = outcome
        elif outcome is None or outcome is Quiet.NOT_APPLICABLE:
            self.inapplicable += 1


def scan_part(part: RunPart) -> None:
    """Bring the built-in monitors and the patterns up to date with a run part, in this process."""
    while scan_batch(part):
        pass


def behind() -> QuerySet[RunPart]:
    """The run parts with rollouts that these monitors have yet to deal with."""
    parts = RunPart.objects.annotate(newest=arrivals.newest(), through=Coalesce("tally__through", 0))
    return parts.filter(newest__gt=F("through"))


def scan_batch(part: RunPart) -> bool:
    """Whether there may be more to do."""
    if not RunPart.objects.filter(pk=part.pk).exists():
        return False  # It was removed, or is not a real run.
    monitors = _scanning(roster.monitors_of(part.environment))
    cursors = dict(part.scans.values_list("monitor", "through"))
    works = [Work(monitor, cursors.get(monitor.pk, 0)) for monitor in monitors]
    tallied = _tallied(part)
    batch = _read(arrivals.after(part, min([tallied, *(work.through for work in works)]), BATCH), works)
    if not batch:
        return False
    with writing(part) as ledger:
        if ledger and _is_as_read(ledger, works, tallied) and ledger.touch(batch):
            for work in works:
                if work.results:
                    _store(ledger, work, batch[-1])
            Tally.objects.update_or_create(part=part, defaults={"through": batch[-1]})
    return True


def _scanning(monitors: list[Monitor]) -> list[Monitor]:
    return [one for one in monitors if one.enabled and (one.kind == Monitor.Kind.PATTERN or one.key in BUILT_IN)]


def _tallied(part: RunPart) -> int:
    return Tally.objects.filter(part=part).values_list("through", flat=True).first() or 0


def _read(batch: list[Arrival], works: list[Work]) -> list[int]:
    """The ids of those dealt with."""
    deadline = time.monotonic() + BATCH_SECONDS
    unread = {one.id: one for one in batch if any(work.through < one.id for work in works)}
    for key, body in arrivals.bodies(list(unread)):
        due = [work for work in works if work.through < key]
        try:
            reading = Reading(unpack(body))
        except Exception as error:
            failure = _failure(error)
            for work in due:
                work.results[key] = failure
        else:
            for work in due:
                work.look(unread[key], reading)
        if time.monotonic() > deadline:
            return [one.id for one in batch if one.id <= key]
    return [one.id for one in batch]


def _is_as_read(ledger: Ledger, works: list[Work], tallied: int) -> bool:
    now = {one.pk: (one.revision, ledger.cursors.get(one.pk, 0)) for one in _scanning(list(ledger.monitors.values()))}
    then = {work.monitor.pk: (work.monitor.revision, work.through) for work in works}
    return now == then and _tallied(ledger.part) == tallied


def _store(ledger: Ledger, work: Work, through: int) -> None:
    if isinstance(work.rule, ManyMonitor) and work.observed:
        try:
            with transaction.atomic():
                judged, flags = comparing.judge(ledger, work.monitor, work.rule, work.observed)
        except Exception as error:
            work.results |= dict.fromkeys((arrival.id for arrival in work.observed), _failure(error))
        else:
            ledger.revise(work.monitor, judged, flags)
    ledger.add(work.monitor, work.results)
    ledger.advance(work.monitor, through, work.inapplicable)


def _failure(error: Exception) -> Result:
    logger.warning("A monitor failed.", exc_info=error)  # The log keeps its type and place, never its message.
    return Result(failure=f"It met a fault ({type(error).__name__}).")
