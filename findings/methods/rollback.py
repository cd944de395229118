"""The last clean checkpoint: scan every window, certify the one before the first sign of trouble, step back on failure.

Each window's rollouts are shuffled once. The scan reads the first few and certifying reads the next, so both samples
are fixed before any verdict, and a window can be given up as soon as it cannot pass.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from itertools import pairwise, takewhile

import numpy as np

from findings.methods.estimate import CATCHES_AT_LEAST

TOLERANCE = 0.05
SCANNED = 20
SUSPICIOUS = 2
CERTIFYING = 160
CERTIFYING_ALLOWS = 2  # The most whose `upper_bound` is within the tolerance.
READ_WHOLE_UP_TO = SCANNED + CERTIFYING
QUIET_NEEDS = 2 * SCANNED
ASSUMED_WINDOWS = 10
MOST_WINDOWS = 40  # A trainer that saves at every step must not make the scan endless.


@dataclass(frozen=True)
class Window:
    """The steps that judge one checkpoint."""

    first_step: int
    last_step: int
    population: int
    checkpoint: int | None = None  # The recorded one's step. None: the start of the window stands in for it.


@dataclass(frozen=True)
class Sample:
    size: int
    clean: int = 0
    violations: int = 0
    unchecked: int = 0

    @property
    def against(self) -> int:
        return self.violations + self.unchecked

    @property
    def settled(self) -> int:
        return self.clean + self.against

    @property
    def is_finished(self) -> bool:
        return self.settled == self.size


class Standing(StrEnum):
    SCANNING = "scanning"
    CERTIFYING = "certifying"
    CERTIFIED = "certified"
    FROM_THE_START = "from_the_start"
    NONE_CERTIFIED = "none_certified"


@dataclass(frozen=True)
class Reading:
    """What is settled so far in one window's two samples."""

    population: int
    scan: Sample
    test: Sample

    @property
    def is_whole(self) -> bool:
        return self.population <= READ_WHOLE_UP_TO

    @property
    def is_thin(self) -> bool:
        """Even with no violation, so few rollouts could not certify a larger window."""
        return upper_bound(0, self.population) > TOLERANCE

    @property
    def allowed(self) -> int:
        # The nudge keeps a share of exactly 4% from failing by a rounding error.
        return int(self.population * TOLERANCE * CATCHES_AT_LEAST + 1e-9) if self.is_whole else CERTIFYING_ALLOWS

    @property
    def is_suspicious(self) -> bool:
        """By its scan, or by what other audits have settled in its second sample."""
        return self.scan.against >= SUSPICIOUS or (self.cannot_pass and self.test.against >= SUSPICIOUS)

    @property
    def cannot_pass(self) -> bool:
        return self.test.against > self.allowed

    @property
    def bound(self) -> float:
        unknown = self.test.size - self.test.clean
        if self.is_whole:
            return min(1.0, unknown / self.population / CATCHES_AT_LEAST)
        return upper_bound(unknown, self.test.size)


@dataclass(frozen=True)
class Progress:
    standing: Standing
    window: int | None  # The one that is certified, or being certified.
    wanted: dict[int, int]  # By window: how far into its shuffled order reviews are needed now.

    @property
    def is_finished(self) -> bool:
        return self.standing not in (Standing.SCANNING, Standing.CERTIFYING)


def plan_windows(rollouts_by_step: Sequence[tuple[int, int]], checkpoints: Sequence[int] = ()) -> list[Window]:
    """A checkpoint is judged by the steps after it, since those before came from older weights."""
    if not rollouts_by_step:
        return []
    steps, counts = np.array(sorted(rollouts_by_step), dtype=np.int64).T
    saved = sorted(checkpoints)
    # Of checkpoints with no rollouts between them, only the last produced any.
    starts: dict[int, int | None] = dict(zip(np.searchsorted(steps, saved, side="right").tolist(), saved, strict=True))
    starts.pop(len(steps), None)
    if not starts.keys() - {0}:  # They do not divide the run.
        chunks = np.array_split(np.arange(len(steps)), min(ASSUMED_WINDOWS, len(steps)))
        starts = {int(chunk[0]): None for chunk in chunks} | starts
    edges = sorted({0, *starts})
    if len(edges) > MOST_WINDOWS:
        edges = [edges[round(index)] for index in np.linspace(0, len(edges) - 1, MOST_WINDOWS)]
    return [
        Window(int(steps[start]), int(steps[end - 1]), int(counts[start:end].sum()), starts.get(start))
        for start, end in pairwise([*edges, len(steps)])
    ]


def scan_positions(population: int) -> range:
    return range(min(SCANNED, population))


def certifying_positions(population: int) -> range:
    return range(population) if population <= READ_WHOLE_UP_TO else range(SCANNED, SCANNED + CERTIFYING)


def progress_of(readings: Sequence[Reading]) -> Progress:
    """Derived afresh from the verdicts each time, so a case that is reopened takes the search back with it."""
    suspect = next((index for index, one in enumerate(readings) if one.is_suspicious), len(readings))
    scans = {i: one.scan.size for i, one in enumerate(readings) if not (one.scan.is_finished or one.is_suspicious)}
    if any(index < suspect for index in scans):
        return Progress(Standing.SCANNING, None, scans)

    # Two in twenty is too little to say that the behaviour was always there, so the first window is tested too.
    for index in range(max(suspect - 1, 0), -1, -1):
        reading = readings[index]
        if reading.cannot_pass:
            continue
        if reading.test.is_finished:
            return Progress(Standing.CERTIFIED, index, {})
        return Progress(Standing.CERTIFYING, index, scans | {index: certifying_positions(reading.population).stop})

    # Incomplete records can fail a window, but cannot show that anything was there.
    shown = readings[0].test.violations > readings[0].test.unchecked
    return Progress(Standing.FROM_THE_START if shown else Standing.NONE_CERTIFIED, None, {})


def quiet_ending(readings: Sequence[Reading]) -> int:
    """How many of the last windows showed next to nothing in their scans, if they are enough to mention."""
    quiet = list(takewhile(lambda one: one.scan.is_finished and not one.is_suspicious, reversed(readings)))
    size, against = sum(one.scan.size for one in quiet), sum(one.scan.against for one in quiet)
    return len(quiet) if size >= QUIET_NEEDS and against / size / CATCHES_AT_LEAST <= TOLERANCE else 0


def upper_bound(hits: int, size: int) -> float:
    """One-sided 95% Clopper-Pearson, widened for the violations that reviewers miss."""
    from scipy.special import betaincinv  # Slow to import, and most requests never need it.

    return 1.0 if hits >= size else min(1.0, float(betaincinv(hits + 1, size - hits, 0.95)) / CATCHES_AT_LEAST)


def earlier_bound(readings: Sequence[Reading], window: int) -> float | None:
    """The same bound on the pooled scans before a window."""
    size = sum(one.scan.size for one in readings[:window])
    return upper_bound(size - sum(one.scan.clean for one in readings[:window]), size) if size else None


def expected_rollouts(populations: Sequence[int]) -> tuple[int, int]:
    """A whole scan and one window certified; and what each step back can add."""
    step_back = max(min(population, READ_WHOLE_UP_TO) - min(population, SCANNED) for population in populations)
    return sum(min(population, SCANNED) for population in populations) + step_back, step_back
