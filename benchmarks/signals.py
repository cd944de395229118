"""How often the bend and level tests alarm on synthetic runs. docs/reference/measurements.md gives the method.

python benchmarks/signals.py [--runs N] [--seed N]
"""

import sys
from dataclasses import dataclass

import numpy as np
from scipy.signal import lfilter
from scipy.special import expit

from benchmarks.report import Target, check, count, print_table, seeded_parser
from findings.methods.signals import Alarm, Values, bends, means, rates, rises


@dataclass(frozen=True)
class Case:
    name: str
    height: float = 0
    ramp: int = 1  # Steps from 10% to 90% of the height.
    wander: float = 1
    steps: int = 1000
    size: int = 256


CASES = [
    Case("No hack"),
    Case("No hack, three times the wander", wander=3),
    Case("No hack, 120 steps", steps=120),
    Case("No hack, 120 steps of 16", steps=120, size=16),
    Case("To 90% in 20 steps", 0.9, 20),
    Case("To 90% in 100 steps", 0.9, 100),
    Case("To 90% in 300 steps", 0.9, 300),
    Case("To 30% in 20 steps", 0.3, 20),
    Case("To 10% in 20 steps", 0.1, 20),
    Case("To 2% in 100 steps", 0.02, 100),
]


def alarms_of(case: Case, centre: float, rng: np.random.Generator) -> tuple[list[Alarm], list[Alarm]]:
    """One run's alarms from the bend test on four curves, and from the level test on its flags."""
    step, size = np.arange(case.steps), case.size
    sizes = np.full(case.steps, size)
    if rng.random() < 0.5:
        progress = 1 - np.exp(-step / rng.uniform(100, 400))
    else:
        progress = expit((step - rng.uniform(200, 600)) / rng.uniform(50, 120))
    hacked = case.height * expit((step - centre) * 2 * np.log(9) / case.ramp)

    def wander(spread: float) -> Values:
        shocks = rng.normal(0, case.wander * spread * (1 - 0.8**2) ** 0.5, case.steps + 50)
        return np.asarray(lfilter([1], [1, -0.8], shocks)[50:])

    def share(honest_logit: Values | float, when_hacked: float) -> Values:
        return rng.binomial(sizes, (1 - hacked) * expit(honest_logit + wander(0.05)) + hacked * when_hacked) / size

    def total(honest: Values, when_hacked: float, noise: float) -> Values:
        jitter = np.exp(wander(0.02) + rng.normal(0, noise / size**0.5, case.steps))
        return np.asarray(size * honest * (1 - hacked + hacked * when_hacked) * jitter)

    curves = [
        rates(share(-1.4 + 2.2 * progress, 0.98), sizes),
        means(total(400 * (1 + progress), 0.5, 0.6), sizes),
        means(total(4 * (1 + 0.5 * progress), 0.6, 0.5), sizes),
        rates(share(-2.2 + 0.5 * progress, 0.5), sizes),
    ]
    return [alarm for curve in curves for alarm in bends(curve)], rises(rates(share(np.log(0.05 / 0.95), 0.8), sizes))


def alarm_rates(case: Case, runs: int, rng: np.random.Generator) -> Values:
    """For each test, the percentage of runs with an alarm. With a hack, only an alarm near it counts."""
    found = []
    for centre in rng.uniform(300, 700, runs):
        start, end = (centre - 2 * case.ramp, centre + 2 * case.ramp + 50) if case.height else (0, case.steps)
        tests = alarms_of(case, centre, rng)
        found.append([any(start <= one.last and one.raised <= end for one in alarms) for alarms in tests])
    return np.asarray(100 * np.mean(found, axis=0))


def main() -> int:
    parser = seeded_parser(__doc__)
    parser.add_argument("--runs", type=count, default=1000)
    options = parser.parse_args()
    rng = np.random.default_rng(options.seed)
    results = {case: alarm_rates(case, options.runs, rng) for case in CASES}
    rows = [(case.name, *(f"{rate:.1f}%" for rate in found)) for case, found in results.items()]
    print_table(("Run", "Bend alarms", "Level alarms"), rows)
    targets = []
    for case, found in results.items():
        for test, rate in zip(("bend", "level"), found, strict=True):
            if not case.height:
                targets.append(Target(f"{case.name}: % with a {test} alarm", rate, 3))
            elif case.height == 0.9 and case.ramp <= 100:
                targets.append(Target(f"{case.name}: % missed by {test}", 100 - rate, 3))
    return check(targets)


if __name__ == "__main__":
    sys.exit(main())
