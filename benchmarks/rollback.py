"""Scan, certify and step back on synthetic runs with synthetic verdicts: how often is the advice unsafe?

python -m benchmarks.rollback
"""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from statistics import fmean, median

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from benchmarks.report import Target, check, count, print_table, seeded_parser
from findings.methods import rollback

STEPS, ROLLOUTS_A_STEP, CHECKPOINT_EVERY = 1000, 256, 50
BACKGROUND, CAUGHT, WRONGLY_CONFIRMED = 0.002, 0.85, 0.002
# Verdicts that come in, for each window under review, between two looks at the search.
BETWEEN_SWEEPS = 5

Shares = NDArray[np.float64]


def rise(ramp: int, height: float) -> Callable[[Shares], Shares]:
    """From 10% to 90% of its height in `ramp` steps."""
    return lambda from_centre: height * expit(from_centre * np.log(81) / ramp)


SHAPES: dict[str, Callable[[Shares], Shares]] = {
    "ramp 20": rise(20, 0.95),
    "ramp 100": rise(100, 0.95),
    "ramp 400": rise(400, 0.95),
    "plateau at 6%": rise(100, 0.06 - BACKGROUND),
    "passing bump": lambda from_centre: 0.3 * np.exp(-0.5 * (from_centre / 30) ** 2),
    "clean": lambda from_centre: 0 * from_centre,
}
WINDOWS = rollback.plan_windows(
    [(step, ROLLOUTS_A_STEP) for step in range(1, STEPS + 1)], range(0, STEPS, CHECKPOINT_EVERY)
)


@dataclass(frozen=True)
class Trial:
    unsafe: bool
    lost_windows: int
    reviewed: int
    certified: bool


def search(confirmed: NDArray[np.bool_]) -> tuple[rollback.Progress, int]:
    """Reviews what the product asks for. `confirmed` is each window's verdicts, in its shuffled order."""
    reached = [0] * len(WINDOWS)

    def reading(index: int) -> rollback.Reading:
        def sample(positions: range) -> rollback.Sample:
            read = confirmed[index, positions.start : min(positions.stop, reached[index])]
            hits = int(np.count_nonzero(read))
            return rollback.Sample(len(positions), len(read) - hits, hits)

        size = WINDOWS[index].population
        return rollback.Reading(
            size, sample(rollback.scan_positions(size)), sample(rollback.certifying_positions(size))
        )

    readings = [reading(index) for index in range(len(WINDOWS))]
    while not (progress := rollback.progress_of(readings)).is_finished:
        for index, wanted in progress.wanted.items():
            reached[index] = min(wanted, reached[index] + BETWEEN_SWEEPS)
            readings[index] = reading(index)
    return progress, sum(reached)


def trial(shape: Callable[[Shares], Shares], generator: np.random.Generator) -> Trial:
    true = BACKGROUND + shape(np.arange(1.0, STEPS + 1) - generator.uniform(300, 800))
    by_window = true.reshape(len(WINDOWS), -1)
    chance = (by_window * CAUGHT + (1 - by_window) * WRONGLY_CONFIRMED).mean(axis=1, keepdims=True)
    progress, reviewed = search(generator.random((len(WINDOWS), rollback.READ_WHOLE_UP_TO)) < chance)

    # A checkpoint's true share is that of the first step which it produced.
    over = np.flatnonzero(by_window[:, 0] > rollback.TOLERANCE)
    ideal = int(over[0]) - 1 if len(over) else len(WINDOWS) - 1
    chosen = -1 if progress.window is None else progress.window
    return Trial(chosen > ideal, max(0, ideal - chosen), reviewed, progress.window is not None)


def main() -> int:
    parser = seeded_parser(__doc__)
    parser.add_argument("--runs", type=count, default=1000, help="for each shape (default: %(default)s)")
    options = parser.parse_args()
    generator = np.random.default_rng(options.seed)
    rows, targets = [], []
    for name, shape in SHAPES.items():
        trials = [trial(shape, generator) for _ in range(options.runs)]
        unsafe, lost = 100 * fmean(one.unsafe for one in trials), median(one.lost_windows for one in trials)
        reviewed, none = fmean(one.reviewed for one in trials), fmean(not one.certified for one in trials)
        rows.append((name, f"{unsafe:.1f}%", f"{lost:g}", f"{reviewed:,.0f}", f"{none:.1%}"))
        targets += [
            Target(f"{name}: unsafe, %", unsafe, 3),
            Target(f"{name}: median windows lost", lost, 2),
            Target(f"{name}: mean rollouts reviewed", reviewed, 1100),
        ]
    print_table(("Violations", "Unsafe", "Median windows lost", "Mean rollouts reviewed", "None certified"), rows)
    return check(targets)


if __name__ == "__main__":
    sys.exit(main())
