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


@dataclass(frozen=True)
class Design:
    """The strata that one size allows, before anything is shuffled."""

    windows: list[Window | None]
    window_of_step: Integers
    keys: Integers  # Of each stratum: its window's index, then its band and flag.
    counts: Integers
    takes: Integers


class Frame:
    """A population counted by step, so that many sizes can be tried on it.

    Steps in `earlier` windows stay in them. No window crosses an end of `focus`, which gets half the sample or more.
    """

    def __init__(self, population: Population, earlier: Sequence[Window] = (), focus: Window | None = None) -> None:
        self.ids, self.earlier, self.focus = population.ids, earlier, focus
        self.steps, self.step_index = np.unique(population.steps, return_inverse=True)
        self.cells = population.bands * len(FLAGS) + population.flags
        flat = np.bincount(self.step_index * _CELLS + self.cells, minlength=len(self.steps) * _CELLS)
        self.per_step = flat.reshape(-1, _CELLS)

    def design(self, size: int) -> Design:
        """Uses the most windows at which every stratum can have four reviews."""
        for window_count in range(MOST_WINDOWS, 0, -1):
            windows, window_of_step = _assign_windows(self.steps, window_count, self.earlier, self.focus)
            sizes = np.zeros((len(windows), _CELLS), dtype=np.int64)
            np.add.at(sizes, window_of_step, self.per_step)
            # With a focus, the floors may take only the half that is not meant for it.
            if affordable := np.minimum(sizes, WANTED_PER_STRATUM).sum() <= (size // 2 if self.focus else size):
                break

        keys = np.flatnonzero(sizes)
        counts = sizes.ravel()[keys]
        weights = _weights(counts, keys % len(FLAGS) == FLAGS.index("flagged"))
        floors = np.minimum(counts, WANTED_PER_STRATUM if affordable else FEWEST_PER_STRATUM)
        inside = np.array([overlaps(windows[key // _CELLS], self.focus) for key in keys], dtype=bool)
        if inside.any():
            half = min(size // 2, size - int(floors[~inside].sum()))
            floors[inside] = _allocate(counts[inside], weights[inside], half, floors[inside])
        return Design(windows, window_of_step, keys, counts, _allocate(counts, weights, size, floors))

    def plan(self, size: int, seed: Sequence[int]) -> Plan:
        if not len(self.ids):
            return Plan([], [])
        design = self.design(size)
        generator = np.random.default_rng(list(seed))
        keys = design.window_of_step[self.step_index] * _CELLS + self.cells
        # NumPy sorts small integers by counting, which is several times faster.
        by_stratum = self.ids[np.argsort(keys.astype(np.min_scalar_type(design.keys[-1])), kind="stable")]
        groups = np.split(by_stratum, np.cumsum(design.counts)[:-1])
        strata = [
            PlannedStratum(
                window=design.windows[key // _CELLS],
                band=BANDS[key % _CELLS // len(FLAGS)],
                flag=FLAGS[key % len(FLAGS)],
                members=generator.permutation(members),
                take=int(take),
            )
            for key, members, take in zip(design.keys, groups, design.takes, strict=True)
        ]
        return Plan(strata, interleave(design.takes, generator))


def plan_wave(counts: Integers, flagged: NDArray[np.bool_], taken: Integers, size: int) -> Integers:
    """How many more each stratum gives: the thinnest are topped up first. Verdicts play no part, as that biases."""
    return _allocate(counts, _weights(counts, flagged), int(taken.sum()) + size, taken) - taken


def overlaps(window: Window | None, stretch: Window | None) -> bool:
    return window is not None and stretch is not None and window[0] <= stretch[1] and stretch[0] <= window[1]


def shuffle_window(ids: Integers, seed: int, window: Window) -> Integers:
    """The order depends on the window, and not on which others were drawn before it."""
    return np.random.default_rng([seed, *(step % 2**64 for step in window)]).permutation(ids)


def _weights(counts: Integers, flagged: NDArray[np.bool_]) -> Integers:
    return counts * np.where(flagged, FLAGGED_RATE, 1)


def _assign_windows(
    steps: Integers, count: int, earlier: Sequence[Window], focus: Window | None
) -> tuple[list[Window | None], Integers]:
    windows: list[Window | None] = [None, *earlier]
    window_of_step = np.where(steps == NO_STEP, 0, -1)
    for index, (first, last) in enumerate(earlier, start=1):
        window_of_step[(window_of_step < 0) & (steps >= first) & (steps <= last)] = index
    chunks = np.array_split(np.flatnonzero(window_of_step < 0), count)
    if focus:
        for end in (np.searchsorted(steps, focus[0]), np.searchsorted(steps, focus[1], side="right")):
            chunks = [side for chunk in chunks for side in (chunk[chunk < end], chunk[chunk >= end])]
    for chunk in chunks:
        if len(chunk):
            window_of_step[chunk] = len(windows)
            windows.append((int(steps[chunk[0]]), int(steps[chunk[-1]])))
    return windows, window_of_step


def _allocate(counts: Integers, weights: Integers, size: int, floors: Integers) -> Integers:
    """In proportion to the weights, between its floor and the whole stratum."""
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


def interleave(takes: Integers, generator: np.random.Generator) -> list[tuple[int, int]]:
    """Spreads each stratum evenly over the order, so that any first part of it is a fair sample."""
    places = [
        ((position + jitter) / take, stratum, position)
        for stratum, take in enumerate(takes)
        for position, jitter in enumerate(generator.random(take))
    ]
    return [(stratum, position) for _, stratum, position in sorted(places)]
