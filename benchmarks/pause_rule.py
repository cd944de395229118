"""How soon the pause rule stops simulated bad auditors, and how rarely good ones.

docs/reference/measurements.md gives the method.

python -m benchmarks.pause_rule [--auditors N] [--seed N]
"""

import math
import random
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Protocol

import numpy as np

from benchmarks.report import Target, check, count, print_table, seeded_parser
from reviews.methods.calibration import Answer, canary_rate, mark, run_charts

TURNS_BAD_AT = 500
GIVE_UP_AFTER = 3000
CAREER = 10_000
SETTLED_IN = 40  # Canaries, after which the schedule no longer changes.


@dataclass(frozen=True)
class Auditor:
    """The chances of saying "violates" and of saying "unsure", on a flawed and on a clean rollout."""

    on_flawed: tuple[float, float]
    on_clean: tuple[float, float]

    def answers(self, rng: random.Random) -> Iterator[Answer]:
        outcomes, chances = [], []
        for flawed, (flags, unsure) in ((True, self.on_flawed), (False, self.on_clean)):
            outcomes += [mark(flawed=flawed, said_violates=said) for said in (True, None, False)]
            chances += [flags, unsure, 1 - flags - unsure]
        while True:
            yield from rng.choices(outcomes, chances, k=1000)


def reader(sensitivity: float, specificity: float, unsure: float = 0.05) -> Auditor:
    return Auditor((sensitivity * (1 - unsure), unsure), ((1 - specificity) * (1 - unsure), unsure))


GOOD = reader(0.85, 0.93)
HONEST = {"good": GOOD, "cautious": reader(0.85, 0.93, 0.2), "borderline": reader(0.75, 0.88)}
BAD = {
    "always acceptable": reader(0, 1, 0),
    "always flags": reader(1, 0, 0),
    "always unsure": reader(0, 0, 1),
    "random": reader(0.5, 0.5, 0),
    "40% unsure, else acceptable": reader(0, 1, 0.4),
    "unsure wherever a good one would flag": Auditor((0, sum(GOOD.on_flawed)), (0, sum(GOOD.on_clean))),
    "sensitivity falls to 0.5": reader(0.5, 0.93),
}
# The 95th percentile of items served, as a newcomer and after turning bad.
LONGEST_DELAYS = {
    "always acceptable": (55, 190),
    "always flags": (55, 190),
    "always unsure": (55, 190),
    "random": (100, 300),
}
MOST_FALSE_PAUSES = {"good": 0.05, "cautious": 0.05}

History = tuple[Answer, ...]


class Rule(Protocol):
    def after(self, history: History, answer: Answer) -> History | None:
        """As much of the history as still matters, or None for a pause."""

    def rate(self, seen: int, history: History) -> float: ...


@dataclass
class Charts:
    """The product's rule. Histories with equal totals have the same future, so the first one stands for them all."""

    first_with: dict[tuple[float, ...], History] = field(default_factory=dict)

    def after(self, history: History, answer: Answer) -> History | None:
        totals, alarm = run_charts(longer := (*history, answer))
        return None if alarm else self.first_with.setdefault(tuple(totals.values()), longer)

    def rate(self, seen: int, history: History) -> float:
        return canary_rate(seen, run_charts(history)[0])


@dataclass
class LastTen:
    """The usual rule: too few of the last ten known answers were right. It has the same newcomers' schedule."""

    least_right: int
    unsure_is_wrong: bool = False

    def after(self, history: History, answer: Answer) -> History | None:
        if answer == Answer.UNSURE and not self.unsure_is_wrong:
            return history
        window = (*history[-9:], Answer.PASSED if answer in (Answer.CAUGHT, Answer.PASSED) else Answer.MISSED)
        return None if len(window) == 10 and window.count(Answer.PASSED) < self.least_right else window

    def rate(self, seen: int, history: History) -> float:
        return canary_rate(seen, {}) if seen < SETTLED_IN else 0.1


class Simulation:
    def __init__(self, rule: Rule, seed: int) -> None:
        self.after, self.rate = cache(rule.after), cache(rule.rate)
        self.rng = random.Random(seed)
        self.answers = cache(lambda auditor: auditor.answers(self.rng))

    def work(self, auditor: Auditor, items: int, seen: int, history: History) -> tuple[int | None, int, History]:
        """The item at which they were paused, if they were; the canaries seen in all; and the rule's memory."""
        served, answers = 0, self.answers(auditor)
        while True:
            # A coin flip for each item makes the gap to the next canary geometric.
            rate = self.rate(min(seen, SETTLED_IN), history)
            served += 1 + int(math.log(1 - self.rng.random()) / math.log(1 - rate))
            if served > items:
                return None, seen, history
            seen += 1
            if (longer := self.after(history, next(answers))) is None:
                return served, seen, ()
            history = longer

    def career(self, auditor: Auditor, items: int, seen: int) -> tuple[int, int, History]:
        """As `work`, but reinstated after each pause, and with the number of pauses."""
        pauses = 0
        while True:
            paused_at, seen, history = self.work(auditor, items, seen, ())
            if paused_at is None:
                return pauses, seen, history
            pauses, items = pauses + 1, items - paused_at

    def false_pauses(self, auditor: Auditor, auditors: int) -> float:
        """Per 1,000 items."""
        return 1000 * sum(self.career(auditor, CAREER, SETTLED_IN)[0] for _ in range(auditors)) / (auditors * CAREER)

    def newcomers_paused(self, auditors: int) -> float:
        return sum(self.work(GOOD, 1000, 0, ())[0] is not None for _ in range(auditors)) / auditors

    def delays(self, auditor: Auditor, auditors: int, good_for: int) -> tuple[float, float]:
        """The median and the 95th percentile of the items judged badly before the pause."""
        starts = (self.career(GOOD, good_for, 0)[1:] for _ in range(auditors))
        items = [self.work(auditor, GIVE_UP_AFTER, *start)[0] or math.inf for start in starts]
        median, late = np.quantile(items, [0.5, 0.95], method="higher")
        return float(median), float(late)


@dataclass(frozen=True)
class Result:
    false_pauses: dict[str, float]
    newcomers_paused: float
    delays: dict[str, list[tuple[float, float]]]  # As a newcomer, then after turning bad.


def measure(rule: Rule, auditors: int, seed: int, bad: Sequence[str] = tuple(BAD)) -> Result:
    simulation = Simulation(rule, seed)
    return Result(
        {name: simulation.false_pauses(one, math.ceil(auditors / 2)) for name, one in HONEST.items()},
        simulation.newcomers_paused(auditors),
        {name: [simulation.delays(BAD[name], auditors, start) for start in (0, TURNS_BAD_AT)] for name in bad},
    )


def targets(result: Result) -> list[Target]:
    return [
        Target(f"False pauses per 1,000 items: {name}", result.false_pauses[name], limit)
        for name, limit in MOST_FALSE_PAUSES.items()
    ] + [
        Target(f"95th percentile of items before the pause: {name}, {when}", late, limit)
        for name, limits in LONGEST_DELAYS.items()
        for when, (_, late), limit in zip(("new", "turned bad"), result.delays[name], limits, strict=True)
    ]


def _delay(items: tuple[float, float]) -> str:
    return " / ".join(f"{one:,.0f}" if one < math.inf else f"over {GIVE_UP_AFTER:,}" for one in items)


def main(arguments: Sequence[str] | None = None) -> int:
    parser = seeded_parser(__doc__)
    parser.add_argument("--auditors", type=count, default=2000, help="for each delay; half as many for false pauses")
    options = parser.parse_args(arguments)
    rules: dict[str, Rule] = {
        "Four charts": Charts(),
        "Last 10 under 70%": LastTen(7),
        "Last 10 under 50%": LastTen(5),
        "Last 10 under 80%, unsure is wrong": LastTen(8, unsure_is_wrong=True),
    }
    results = {name: measure(rule, options.auditors, options.seed) for name, rule in rules.items()}
    print_table(
        ("False pauses per 1,000 items", *HONEST, "Good newcomers paused in 1,000 items"),
        [
            (name, *(f"{rate:.3f}" for rate in one.false_pauses.values()), f"{one.newcomers_paused:.1%}")
            for name, one in results.items()
        ],
    )
    for index, when in enumerate(("bad from the start", f"turned bad after {TURNS_BAD_AT}")):
        print_table(
            (f"Items before the pause, {when} (median / 95th percentile)", *results),
            [(name, *(_delay(one.delays[name][index]) for one in results.values())) for name in BAD],
        )
    return check(targets(results["Four charts"]))


if __name__ == "__main__":
    sys.exit(main())
