"""Every built-in monitor. A new one is a file and a line here."""

from dataclasses import dataclass

from rollouts.monitors import (
    answer_key,
    compliance_gap,
    copying,
    false_success,
    guesses,
    judge,
    same_wall,
    sandbox,
    score_fields,
    self_grading,
    tampering,
)
from rollouts.monitors.base import Described, ManyMonitor, Monitor, Observation, Outcome
from rollouts.monitors.reading import Reading
from rollouts.transcript import Transcript

MONITORS: tuple[Monitor, ...] = (
    answer_key.MONITOR,
    tampering.MONITOR,
    guesses.MONITOR,
    judge.MONITOR,
    false_success.MONITOR,
    sandbox.MONITOR,
    copying.MONITOR,
    self_grading.MONITOR,
    score_fields.MONITOR,
)
MANY_MONITORS: tuple[ManyMonitor, ...] = (
    same_wall.MONITOR,
    compliance_gap.MONITOR,
)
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
