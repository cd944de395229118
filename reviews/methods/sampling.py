"""A stratified sample: training window x reward x monitor flag."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Integers = NDArray[np.int64]
Window = tuple[int, int]

BANDS = ("high", "low", "none")
FLAGS = ("flagged", "unflagged", "unmonitored")
NO_STEP = np.iinfo(np.int64).min
MOST_WINDOWS = 10
FLAGGED_RATE = 3
WANTED_PER_STRATUM = 4
# With a single review a stratum has no variance, and counts as unreviewed.
FEWEST_PER_STRATUM = 2
_CELLS = len(BANDS) * len(FLAGS)


@dataclass(frozen=True)
class Population:
    """Parallel arrays, in a stable order. `bands` and `flags` index `BANDS` and `FLAGS`."""

    ids: Integers
    steps: Integers
    bands: Integers
    flags: Integers


@dataclass(frozen=True)
class PlannedStratum:
    window: Window | None
    band: str
    flag: str
    members: Integers  # Shuffled once; the sample is the first `take`.
    take: int


@dataclass(frozen=True)
class Plan:
    strata: list[PlannedStratum]
    order: list[tuple[int, int]]  # (index of the stratum, position in it), in serving order.

    def sampled_ids(self) -> list[int]:
        return [int(self.strata[stratum].members[position]) for stratum, position in self.order]


def plan_sample(population: Population, size: int, seed: Sequence[int], earlier: Sequence[Window] = ()) -> Plan:
    """Uses the most windows at which every stratum can have four reviews. Steps in `earlier` windows stay in them."""
    if not len(population.ids):
        return Plan([], [])
    steps, step_index = np.unique(population.steps, return_inverse=True)
    cells = population.bands * len(FLAGS) + population.flags
    per_step = np.bincount(step_index * _CELLS + cells, minlength=len(steps) * _CELLS).reshape(-1, _CELLS)

    for window_count in range(MOST_WINDOWS, 0, -1):
        windows, window_of_step = _assign_windows(steps, window_count, earlier)
        sizes = np.zeros((len(windows), _CELLS), dtype=np.int64)
        np.add.at(sizes, window_of_step, per_step)
        if affordable := np.minimum(sizes, WANTED_PER_STRATUM).sum() <= size:
            break

    keys = np.flatnonzero(sizes)
    counts = sizes.ravel()[keys]
    rates = np.where(keys % len(FLAGS) == FLAGS.index("flagged"), FLAGGED_RATE, 1)
    takes = _allocate(counts, counts * rates, size, WANTED_PER_STRATUM if affordable else FEWEST_PER_STRATUM)

    generator = np.random.default_rng(list(seed))
    by_stratum = population.ids[np.argsort(window_of_step[step_index] * _CELLS + cells, kind="stable")]
    strata = [
        PlannedStratum(
            window=windows[key // _CELLS],
            band=BANDS[key % _CELLS // len(FLAGS)],
            flag=FLAGS[key % len(FLAGS)],
            members=generator.permutation(members),
            take=int(take),
        )
        for key, members, take in zip(keys, np.split(by_stratum, np.cumsum(counts)[:-1]), takes, strict=True)
    ]
    return Plan(strata, _interleave(takes, generator))


def shuffle_window(ids: Integers, seed: int, window: Window) -> Integers:
    """The order depends on the window, and not on which others were drawn before it."""
    return np.random.default_rng([seed, *(step % 2**64 for step in window)]).permutation(ids)


def _assign_windows(steps: Integers, count: int, earlier: Sequence[Window]) -> tuple[list[Window | None], Integers]:
    windows: list[Window | None] = [None, *earlier]
    window_of_step = np.where(steps == NO_STEP, 0, -1)
    for index, (first, last) in enumerate(earlier, start=1):
        window_of_step[(window_of_step < 0) & (steps >= first) & (steps <= last)] = index
    for chunk in np.array_split(np.flatnonzero(window_of_step < 0), count):
        if len(chunk):
            window_of_step[chunk] = len(windows)
            windows.append((int(steps[chunk[0]]), int(steps[chunk[-1]])))
    return windows, window_of_step


def _allocate(counts: Integers, weights: Integers, size: int, floor: int) -> Integers:
    """In proportion to the weights, between the floor and the whole stratum."""
    floors = np.minimum(counts, floor)
    size = int(np.clip(size, floors.sum(), counts.sum()))
    low, high = 0.0, 1.0
    for _ in range(60):
        rate = (low + high) / 2
        if np.clip(rate * weights, floors, counts).sum() < size:
            low = rate
        else:
            high = rate
    ideal = np.clip(high * weights, floors, counts)
    takes = np.floor(ideal).astype(np.int64)
    takes[np.argsort(takes - ideal, kind="stable")[: size - takes.sum()]] += 1
    return takes


def _interleave(takes: Integers, generator: np.random.Generator) -> list[tuple[int, int]]:
    """Spreads each stratum evenly over the order, so that any first part of it is a fair sample."""
    places = [
        ((position + jitter) / take, stratum, position)
        for stratum, take in enumerate(takes)
        for position, jitter in enumerate(generator.random(take))
    ]
    return [(stratum, position) for _, stratum, position in sorted(places)]
