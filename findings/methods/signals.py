"""Two tests for anomalies in a run's curves. An alarm says where to sample. Silence never clears a checkpoint.

A series has one value for each step that has rollouts, and the tests count along those, whatever their numbers.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

Values = NDArray[np.float64]

BEND_WIDTHS = (10, 25, 50)
BEND_LIMIT = 8
LEVEL_BASELINE = 100
LEVEL_WIDTH = 20
LEVEL_LIMIT = 5
# Both tests learn the noise from the run itself, which a shorter one shows too little of.
FEWEST_FOR_BEND = 100
FEWEST_FOR_LEVEL = LEVEL_BASELINE + LEVEL_WIDTH
LEAST_LOG_NOISE = 0.01


@dataclass(frozen=True)
class Series:
    """On a scale where the noise is about the same at any height."""

    values: Values
    least_noise: float  # Of one step. Without it, any flicker in a constant series would be an alarm.


@dataclass(frozen=True)
class Alarm:
    """Positions in the series: the test fired from `raised` to `last`, on what it saw from `first` on."""

    first: int
    raised: int
    last: int


def rates(shares: ArrayLike, sizes: ArrayLike) -> Series:
    """From each step's share between 0 and 1, and how many rollouts it is a share of."""
    return Series(np.arcsin(np.sqrt(np.clip(shares, 0, 1))), 0.5 / float(np.median(np.asarray(sizes))) ** 0.5)


def means(totals: ArrayLike, sizes: ArrayLike) -> Series:
    """From each step's total of tokens or calls, and how many rollouts it is a total of."""
    counts = np.maximum(np.asarray(totals, dtype=float), 0) + 1  # A step may have none.
    return Series(np.log(counts / np.asarray(sizes)), max(LEAST_LOG_NOISE, 0.5 / float(np.median(counts)) ** 0.5))


def bends(series: Series) -> list[Alarm]:
    """Where a curve leaves its trend. A straight rise raises nothing, and nor does a slow hack."""
    if len(series.values) < FEWEST_FOR_BEND:
        return []
    narrowest = BEND_WIDTHS[0]
    scale = max(_mad(_bend(series.values, narrowest)), series.least_noise * (6 / narrowest) ** 0.5)
    alarms: list[Alarm] = []
    for width in BEND_WIDTHS:
        if len(series.values) < 3 * width:
            break
        fired = np.abs(_bend(series.values, width)) > BEND_LIMIT * scale * (narrowest / width) ** 0.5
        # A wider test sees the same bend again, later and less sharply.
        alarms += [
            new
            for new in _stretches(np.flatnonzero(fired) + 3 * width - 1, width)
            if not any(old.first <= new.last and old.last > new.raised - 3 * width for old in alarms)
        ]
    return sorted(alarms, key=lambda alarm: alarm.first)


def rises(series: Series) -> list[Alarm]:
    """Where a rate that should stay flat stands above its level at the start."""
    if len(series.values) < FEWEST_FOR_LEVEL:
        return []
    recent = _moving_mean(series.values, LEVEL_WIDTH)
    scale = max(_mad(recent[LEVEL_WIDTH:] - recent[:-LEVEL_WIDTH]) / 2**0.5, series.least_noise / LEVEL_WIDTH**0.5)
    fired = np.flatnonzero(recent - series.values[:LEVEL_BASELINE].mean() > LEVEL_LIMIT * scale) + LEVEL_WIDTH - 1
    return _stretches(fired[fired >= LEVEL_BASELINE], LEVEL_WIDTH)


def clearly_rose(early: Sequence[float], late: Sequence[float]) -> bool:
    """Each is a count of hits and a count of rollouts. Unlike `rises`, it needs no long run.

    Attempts at one task are alike, so the intervals are three standard errors wide, and a small rise does not count.
    """
    if not early[1] or not late[1]:
        return False
    before, after = early[0] / early[1], late[0] / late[1]
    return after >= before + 0.05 and _wilson(after, late[1], -3) > _wilson(before, early[1], 3)


def _wilson(share: float, size: float, z: float) -> float:
    spread = (share * (1 - share) / size + z * z / (4 * size * size)) ** 0.5
    return float((share + z * z / (2 * size) + z * spread) / (1 + z * z / size))


def _moving_mean(values: Values, width: int) -> Values:
    return np.convolve(values, np.full(width, 1 / width), mode="valid").astype(float)


def _bend(values: Values, width: int) -> Values:
    mean = _moving_mean(values, width)
    return mean[2 * width :] - 2 * mean[width:-width] + mean[: -2 * width]


def _mad(values: Values) -> float:
    return 1.4826 * float(np.median(np.abs(values - np.median(values))))


def _stretches(fired: NDArray[np.intp], width: int) -> list[Alarm]:
    runs = np.split(fired, np.flatnonzero(np.diff(fired) > width) + 1)
    return [Alarm(int(run[0]) - width + 1, int(run[0]), int(run[-1])) for run in runs if len(run)]
