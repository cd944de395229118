"""Krippendorff's alpha for nominal labels: 1 is perfect agreement, and 0 is what chance would give."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

RESAMPLES = 2000
FEWEST_UNITS = 10


@dataclass(frozen=True)
class Agreement:
    alpha: float
    low: float
    high: float
    units: int


def alpha(units: Iterable[Sequence[str]]) -> float | None:
    """A unit is the labels that one thing was given. None where no two differ, since chance would then agree too."""
    patterns, times = _tally(units)
    value = _alphas(patterns, times[np.newaxis])[0]
    return None if np.isnan(value) else float(value)


def agreement(units: Iterable[Sequence[str]]) -> Agreement | None:
    """With the central 95% of a bootstrap over units. None for too few to say."""
    units = [unit for unit in units if len(unit) > 1]
    value = alpha(units)
    if value is None or len(units) < FEWEST_UNITS:
        return None
    # One imaginary unit on which all labels differ, or a perfect record would claim an interval of no width.
    patterns, times = _tally([*units, sorted({label for unit in units for label in unit})])
    resampled = np.random.default_rng(0).multinomial(len(units), times / times.sum(), RESAMPLES)
    low, high = np.nanquantile(_alphas(patterns, resampled), [0.025, 0.975])
    return Agreement(value, min(float(low), value), max(float(high), value), len(units))


def _tally(units: Iterable[Sequence[str]]) -> tuple[np.ndarray, np.ndarray]:
    """Each distinct pattern as a count per label, and how many units have it."""
    seen = Counter(tuple(sorted(unit)) for unit in units if len(unit) > 1)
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
