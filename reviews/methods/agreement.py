"""Krippendorff's alpha for nominal labels: 1 is perfect agreement, and 0 is what chance would give."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

RESAMPLES = 2000
FEWEST_UNITS = 10

# How many units have each pattern of two or more labels, sorted.
Tally = Counter[tuple[str, ...]]


@dataclass(frozen=True)
class Agreement:
    alpha: float
    low: float
    high: float
    units: int


def alpha(units: Iterable[Sequence[str]]) -> float | None:
    """A unit is the labels that one thing was given. None where no two differ, since chance would then agree too."""
    return _alpha(_tally(units))


def agreement(units: Iterable[Sequence[str]]) -> Agreement | None:
    """With the central 95% of a bootstrap over units. None for too few to say."""
    seen = _tally(units)
    value, size = _alpha(seen), seen.total()
    if value is None or size < FEWEST_UNITS:
        return None
    # One imaginary unit on which all labels differ, or a perfect record would claim an interval of no width.
    seen[tuple(sorted({label for unit in seen for label in unit}))] += 1
    patterns, times = _as_arrays(seen)
    resampled = np.random.default_rng(0).multinomial(size, times / times.sum(), RESAMPLES)
    low, high = np.nanquantile(_alphas(patterns, resampled), [0.025, 0.975])
    return Agreement(value, min(float(low), value), max(float(high), value), size)


def _tally(units: Iterable[Sequence[str]]) -> Tally:
    seen: Tally = Counter()
    for unit, times in Counter(map(tuple, units)).items():
        if len(unit) > 1:
            seen[tuple(sorted(unit))] += times
    return seen


def _alpha(seen: Tally) -> float | None:
    patterns, times = _as_arrays(seen)
    value = _alphas(patterns, times[np.newaxis])[0]
    return None if np.isnan(value) else float(value)


def _as_arrays(seen: Tally) -> tuple[np.ndarray, np.ndarray]:
    """Each distinct pattern as a count per label, and how many units have it."""
    labels, order = sorted({label for unit in seen for label in unit}), sorted(seen)
    patterns = np.array([[unit.count(label) for label in labels] for unit in order]).reshape(len(order), len(labels))
    return patterns, np.array([seen[unit] for unit in order])


def _alphas(patterns: np.ndarray, times: np.ndarray) -> np.ndarray:
    """One for each row of `times`."""
    sizes = patterns.sum(axis=1)
    observed = times @ ((sizes**2 - (patterns**2).sum(axis=1)) / (sizes - 1))
    totals = times @ patterns
    n = totals.sum(axis=1)
    with np.errstate(invalid="ignore", divide="ignore"):
        return np.asarray(1 - (n - 1) * observed / (n**2 - (totals**2).sum(axis=1)))
