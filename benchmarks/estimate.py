"""How often the intervals hold the truth, on simulated runs. docs/reference/measurements.md gives the method.

python -m benchmarks.estimate [--repeats N] [--seed N]
"""

import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from unittest.mock import patch

import numpy as np
from numpy.typing import NDArray
from scipy.stats import beta, binom

from benchmarks.report import Target, check, count, print_table, seeded_parser
from findings.methods.estimate import Estimate, Tally, estimate_share, widen
from findings.methods.ratio import Cell, estimate_ratio
from reviews.methods import sampling
from reviews.methods.sampling import Integers

Floats = NDArray[np.float64]

ROLLOUTS = 200_000
PREVALENCES = (0, 0.001, 0.005, 0.02, 0.1, 0.4)
SIZES, RECALLS, FLAGGED_RATES = (200, 1000, 3000), (0.05, 0.8, 0.95), (3, 10)
FALSE_ALARMS = 0.05
UNIFORM_SIZE = 2000
MOST_MISSED = 6
# Hits in two strata, and the share, low and high that they must give.
VECTORS = {(0, 0): (0, 0, 0.021768), (6, 0): (0.0075, 0.002902, 0.028947), (20, 3): (0.042813, 0.023428, 0.075503)}


@dataclass(frozen=True)
class Run:
    """Strata in the product's order: by window, then reward, then flagged before unflagged."""

    counts: Integers
    shares: Floats
    frame: sampling.Frame

    @classmethod
    def of(cls, prevalence: float, recall: float = 0.8, windows: int = 5) -> "Run":
        growth = np.arange(1, windows + 1) ** (0 if prevalence >= 0.4 else 2)
        halves = np.outer(prevalence * growth / growth.mean(), (1.5, 0.5)).ravel()
        violating = np.stack([halves * recall, halves * (1 - recall)], axis=1)
        both = violating + np.outer(1 - halves, (FALSE_ALARMS, 1 - FALSE_ALARMS))
        counts = np.rint(both.ravel() * ROLLOUTS / len(halves)).astype(np.int64)
        stratum = np.repeat(np.arange(len(counts)), counts)
        population = sampling.Population(np.arange(len(stratum)), stratum // 4, stratum // 2 % 2, stratum % 2)
        return cls(counts, (violating / both).ravel(), sampling.Frame(population))

    @property
    def truth(self) -> float:
        return float(self.counts @ self.shares / self.counts.sum())

    @property
    def flagged(self) -> NDArray[np.bool_]:
        return np.arange(len(self.counts)) % 2 == 0

    def takes(self, size: int) -> Integers:
        return self.frame.design(size).takes

    def estimates(self, takes: Integers, hits: Integers, undecided: Integers | None = None) -> list[Estimate]:
        """One for each row of `hits`. Rare violations give the same row many times, which is worked out once."""
        rows = np.hstack([np.broadcast_to(takes, hits.shape), hits, 0 * hits if undecided is None else undecided])
        distinct, which = np.unique(rows, axis=0, return_inverse=True)
        counts = self.counts.tolist()
        found = [estimate_share(list(map(Tally, counts, *row.reshape(3, -1).tolist()))) for row in distinct]
        return [found[index] for index in which.ravel()]


def coverage(estimates: Sequence[Estimate], truth: float) -> float:
    return 100 * float(np.mean([one.low <= truth <= one.high for one in estimates]))


def width(estimates: Sequence[Estimate]) -> float:
    return 100 * float(np.mean([one.high - one.low for one in estimates]))


def wald_coverage(run: Run, takes: Integers, hits: Integers) -> float:
    weights, shares = run.counts / run.counts.sum(), hits / takes
    error = np.sqrt((shares * (1 - shares) / (takes - 1)) @ weights**2)
    return 100 * float(np.mean(abs(shares @ weights - run.truth) <= 1.96 * error))


def grid(repeats: int, rng: np.random.Generator) -> list[Target]:
    rows, worst, no_width = [], 100.0, 0
    for prevalence in PREVALENCES:
        cells = {}
        for recall in RECALLS:
            run = Run.of(prevalence, recall)
            for size, rate in product(SIZES, FLAGGED_RATES):
                with patch.object(sampling, "FLAGGED_RATE", rate):
                    takes = run.takes(size)
                hits = rng.binomial(takes, run.shares, (repeats, len(takes)))
                found = run.estimates(takes, hits)
                no_width += sum(one.high <= one.low for one in found)
                cells[size, recall, rate] = (coverage(found, run.truth), width(found), wald_coverage(run, takes, hits))
        usual, lowest = cells[1000, 0.8, 3], np.min(list(cells.values()), axis=0)
        worst = min(worst, lowest[0])
        rows.append(
            (f"{prevalence:.1%}", f"{usual[0]:.1f}%", f"{usual[1]:.2f}", f"{lowest[0]:.1f}%", f"{lowest[2]:.1f}%")
        )
    print_table(("True share", "Coverage", "Width in points", "Worst cell", "Worst cell, Wald"), rows)
    return [
        Target("Worst cell: % of intervals that miss", 100 - worst, MOST_MISSED),
        Target("Intervals of no width", no_width, 0),
    ]


def hardships(prevalence: float, repeats: int, rng: np.random.Generator) -> Iterator[tuple[str, float]]:
    """Coverage in each of the ways in which an audit departs from one finished draw with perfect verdicts."""
    alone = Run.of(prevalence, windows=1)
    takes = alone.takes(100)
    yield (
        "One window of 100",
        coverage(alone.estimates(takes, rng.binomial(takes, alone.shares, (repeats, 4))), alone.truth),
    )

    run = Run.of(prevalence)
    shape = (repeats, len(run.counts))
    first = run.takes(400)
    hits = rng.binomial(first, run.shares, shape)
    second = first + sampling.plan_wave(run.counts, run.flagged, first, 300)
    thirds = np.tile(second, (5, 1))
    for window, third in enumerate(thirds):
        at = slice(4 * window, 4 * window + 4)
        third[at] += sampling.plan_wave(run.counts[at], run.flagged[at], second[at], 300)
    hits += rng.binomial(second - first, run.shares, shape)
    pooled = thirds[(hits / second * run.counts).reshape(repeats, 5, 4).sum(axis=2).argmax(axis=1)]
    hits += rng.binomial(pooled - second, run.shares)
    yield "Three waves, the last where it looks worst", coverage(run.estimates(pooled, hits), run.truth)

    takes = run.takes(1000)
    opened = rng.binomial(takes, 0.7, shape)
    yield "30% not opened", coverage(run.estimates(opened, rng.binomial(opened, run.shares)), run.truth)

    hits = rng.binomial(takes, run.shares, shape)
    slow = rng.binomial(hits, 0.5)
    found = run.estimates(takes, hits - slow, slow + rng.binomial(takes - hits, 0.03))
    yield "Half of violations undecided", coverage(found, run.truth)

    for catches in (0.93, 0.8):
        found = run.estimates(takes, rng.binomial(hits, catches) + rng.binomial(takes - hits, 0.002))
        yield f"Review catches {catches:.0%}, widened", coverage([widen(one) for one in found], run.truth)

    if prevalence:
        yield from ratios(run, repeats, rng)


def ratios(run: Run, repeats: int, rng: np.random.Generator) -> Iterator[tuple[str, float]]:
    """A subgroup's hits and misses are given as shares of each stratum."""
    takes = run.takes(400)
    bad, good = run.shares, 1 - run.shares
    late = np.linspace(0.02, 0.3, len(takes))
    for name, hit, miss in [
        ("A monitor's precision", bad * run.flagged, good * run.flagged),
        ("A monitor's recall", bad * run.flagged, bad * ~run.flagged),
        ("A field's value, held by half", bad * 0.8, good * 0.5),
        ("A field's value, rare and late", bad * late * 2, good * late),
    ]:
        truth = float(run.counts @ hit / (run.counts @ (hit + miss)))
        drawn = rng.multinomial(
            takes, np.stack([hit, miss, np.maximum(0, 1 - hit - miss)], axis=1), (repeats, len(takes))
        )
        # As on the page, it is known which strata hold a monitor's flags.
        rooms = [[None if possible else 0 for possible in side > 0] for side in (hit, miss)]
        none, fixed = [0] * len(takes), (run.counts.tolist(), takes.tolist())
        found = [estimate_ratio(list(map(Cell, *fixed, *row.T[:2].tolist(), none, none, *rooms))) for row in drawn]
        yield name, coverage(found, truth)


def size_for_uniform_width(prevalence: float, repeats: int, rng: np.random.Generator) -> int:
    """The sample whose intervals are as narrow, on average, as Clopper-Pearson's on a plain random sample."""
    hits = np.arange(UNIFORM_SIZE)
    lows = np.nan_to_num(beta.ppf(0.025, hits, UNIFORM_SIZE - hits + 1))
    wanted = 100 * binom.pmf(hits, UNIFORM_SIZE, prevalence) @ (beta.ppf(0.975, hits + 1, UNIFORM_SIZE - hits) - lows)
    run, least, most = Run.of(prevalence), 200, 2 * UNIFORM_SIZE
    while most - least > 10:
        takes = run.takes(middle := (least + most) // 2)
        found = run.estimates(takes, rng.binomial(takes, run.shares, (repeats, len(takes))))
        least, most = (least, middle) if width(found) <= wanted else (middle, most)
    return most


def vector_error() -> float:
    found = [estimate_share([Tally(5_000, 40, first), Tally(95_000, 160, second)]) for first, second in VECTORS]
    return float(np.abs(np.array([(one.share, one.low, one.high) for one in found]) - list(VECTORS.values())).max())


def main() -> int:
    parser = seeded_parser(__doc__)
    parser.add_argument("--repeats", type=count, default=4000)
    options = parser.parse_args()
    rng = np.random.default_rng(options.seed)
    targets = [Target("Test vectors: largest error", vector_error(), 1e-6), *grid(options.repeats, rng)]

    worst: dict[str, float] = {}
    for prevalence in PREVALENCES:
        for name, covered in hardships(prevalence, options.repeats, rng):
            worst[name] = min(covered, worst.get(name, 100))
    print_table(("Case", "Worst coverage"), [(name, f"{covered:.1f}%") for name, covered in worst.items()])
    targets.append(Target("Worst other case: % of intervals that miss", 100 - min(worst.values()), MOST_MISSED))

    sizes = {share: size_for_uniform_width(share, max(1, options.repeats // 4), rng) for share in PREVALENCES[1:]}
    rows = [(f"{share:.1%}", f"{size:,}", f"{1 - size / UNIFORM_SIZE:.0%}") for share, size in sizes.items()]
    print_table(("True share", f"Sample as precise as {UNIFORM_SIZE:,} plain ones", "Saving"), rows)
    return check([*targets, Target("Sample at 2%, as % of the plain one", 100 * sizes[0.02] / UNIFORM_SIZE, 60)])


if __name__ == "__main__":
    sys.exit(main())
