"""A share of a stratified population, with the "plus-one Beta" interval."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

# What the widened interval assumes about the whole review process.
CATCHES_AT_LEAST = 0.8
WRONGLY_CONFIRMS_AT_MOST = 0.002


@dataclass(frozen=True)
class Tally:
    population: int
    reviewed: int = 0  # Opened items, undecided ones included.
    hits: float = 0  # A fraction only in a forecast.
    undecided: int = 0
    impossible: bool = False  # No member can be a hit, so none needs reading.

    @property
    def is_exact(self) -> bool:
        return self.impossible or self.reviewed == self.population

    @property
    def is_blind(self) -> bool:
        return not self.is_exact and self.reviewed < 2


@dataclass(frozen=True)
class Estimate:
    share: float | None  # Confirmed hits only. None until something is decided.
    low: float
    high: float


def estimate_share(tallies: Sequence[Tally]) -> Estimate:
    """An undecided item is no hit for the lower bound and a hit for the upper one. So is an unread stratum."""
    total = sum(tally.population for tally in tallies)
    if not total:
        return Estimate(None, 0.0, 1.0)
    tallies = [Tally(tally.population, impossible=True) if tally.impossible else tally for tally in tallies]
    exact = [tally for tally in tallies if tally.is_exact]
    sampled = [tally for tally in tallies if not tally.is_exact and not tally.is_blind]
    in_sampled = sum(tally.population for tally in sampled)
    in_blind = sum(tally.population for tally in tallies if tally.is_blind)

    low = float(sum(tally.hits for tally in exact))
    high = float(sum(tally.hits + tally.undecided for tally in exact) + in_blind)
    if sampled:
        high += in_sampled * _upper([replace(tally, hits=tally.hits + tally.undecided) for tally in sampled])
        if any(tally.hits for tally in sampled):
            low += in_sampled * (1 - _upper([replace(tally, hits=tally.reviewed - tally.hits) for tally in sampled]))
    low, high = low / total, min(1.0, high / total)

    share = _confirmed_share(tallies)
    return Estimate(None if share is None else min(max(share, low), high), low, high)


def widen(estimate: Estimate, possible: float = 1.0) -> Estimate:
    """Allows for reviewers who miss some hits and wrongly confirm a few, up to the share that is possible."""
    low = max(0.0, estimate.low - WRONGLY_CONFIRMS_AT_MOST)
    return Estimate(estimate.share, low, min(possible, estimate.high / CATCHES_AT_LEAST))


def _confirmed_share(tallies: Sequence[Tally]) -> float | None:
    """Strata that nobody has read yet are taken to be like the others."""
    possible = [tally for tally in tallies if not tally.impossible]
    if not possible:
        return 0.0
    read = [tally for tally in possible if tally.reviewed]
    if not any(tally.reviewed > tally.undecided for tally in read):
        return None
    among_read = sum(t.population * t.hits / t.reviewed for t in read) / sum(t.population for t in read)
    return among_read * sum(t.population for t in possible) / sum(t.population for t in tallies)


def _upper(tallies: Sequence[Tally]) -> float:
    """Allows for one hit that was just missed where it would matter most."""
    total = sum(tally.population for tally in tallies)
    cells = [(tally.population / total, tally.hits, tally.reviewed) for tally in tallies]
    weakest = max(range(len(cells)), key=lambda h: cells[h][0] * (1 - cells[h][1] / cells[h][2]) / (cells[h][2] + 1))
    weight, hits, reviewed = cells[weakest]
    cells[weakest] = (weight, hits + 1, reviewed + 1)

    mean = sum(w * x / n for w, x, n in cells)
    variance = sum(w * w * (x / n) * (1 - x / n) / (n - 1) for w, x, n in cells)
    return beta_bound(mean, variance)


def beta_bound(mean: float, variance: float) -> float:
    """The 97.5% quantile of the Beta distribution that has this mean and variance."""
    from scipy.special import betaincinv  # Slow to import, and most requests never need it.

    if variance == 0:
        return mean
    size = max(mean * (1 - mean) / variance - 1, 1e-6)
    return max(mean, float(betaincinv(mean * size, (1 - mean) * size, 0.975)))
