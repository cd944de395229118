"""A share within a subgroup whose size is itself estimated: one value of a field, or a monitor's flags."""

from collections.abc import Sequence
from dataclasses import dataclass

from findings.methods.estimate import Estimate, beta_bound


@dataclass(frozen=True)
class Cell:
    """One stratum. Reviewed rollouts outside the subgroup are neither hits nor misses."""

    population: int
    reviewed: int = 0
    hits: int = 0
    misses: int = 0
    maybe_hits: int = 0  # Undecided. One rollout can be both of these.
    maybe_misses: int = 0
    unread_hits: int | None = None  # The most that the rest of the stratum can hold, where that is known.
    unread_misses: int | None = None

    @property
    def weight(self) -> float:
        """With a single review nothing can be said of the rest, so it stands for itself alone."""
        return self.population / self.reviewed if self.reviewed > 1 else 1.0

    @property
    def room(self) -> int:
        return self.population - self.reviewed if self.unread_hits is None else self.unread_hits

    def mirrored(self) -> "Cell":
        return Cell(
            self.population,
            self.reviewed,
            self.misses,
            self.hits,
            self.maybe_misses,
            self.maybe_hits,
            self.unread_misses,
            self.unread_hits,
        )


def estimate_ratio(cells: Sequence[Cell]) -> Estimate:
    """Hits over hits and misses, each weighted by how many rollouts it stands for."""
    low, high = 1 - _upper([cell.mirrored() for cell in cells]), _upper(cells)
    decided = sum(cell.weight * (cell.hits + cell.misses) for cell in cells)
    if not decided:
        return Estimate(None, low, high)
    return Estimate(min(max(sum(cell.weight * cell.hits for cell in cells) / decided, low), high), low, high)


def _upper(cells: Sequence[Cell]) -> float:
    """Allows for one hit that was just missed where it would weigh most, and for a hit wherever nobody has read."""
    missed = max((min(cell.weight, cell.room) for cell in cells if cell.reviewed > 1), default=0.0)
    unread = sum(cell.room for cell in cells if cell.reviewed < 2)
    hits = sum(cell.weight * (cell.hits + cell.maybe_hits) for cell in cells) + missed + unread
    misses = sum(cell.weight * cell.misses for cell in cells)
    if not misses:
        return 1.0
    mean = hits / (hits + misses)
    # The variance of a ratio, to first order. A stratum that was read whole adds none.
    spread = missed**2 * (1 - mean) ** 2 + sum(
        cell.weight**2 * ((cell.hits + cell.maybe_hits) * (1 - mean) ** 2 + cell.misses * mean**2)
        for cell in cells
        if 1 < cell.reviewed < cell.population
    )
    return beta_bound(mean, spread / (hits + misses) ** 2)
