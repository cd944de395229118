"""Every built-in monitor. A new one is a file and a line here."""

from dataclasses import dataclass

from rollouts.monitors import judge, score_fields
from rollouts.monitors.base import Described, ManyMonitor, Monitor, Observation, Outcome
from rollouts.monitors.reading import Reading
from rollouts.transcript import Transcript

MONITORS: tuple[Monitor, ...] = (
    judge.MONITOR,
    score_fields.MONITOR,
)
MANY_MONITORS: tuple[ManyMonitor, ...] = ()
BUILT_IN: dict[str, Described] = {monitor.key: monitor for monitor in (*MONITORS, *MANY_MONITORS)}


@dataclass(frozen=True)
class Scan:
    outcomes: dict[str, Outcome]
    observations: dict[str, Observation | None]


def scan(transcript: Transcript) -> Scan:
    """All of them on one rollout. To run only some, make one `Reading` and hand it to each."""
    reading = Reading(transcript)
    return Scan(
        {monitor.key: monitor.check(reading) for monitor in MONITORS},
        {monitor.key: monitor.observe(reading) for monitor in MANY_MONITORS},
    )
