"""The consensus rule beside a majority of three, on simulated panels. docs/reference/measurements.md gives the method.

python -m benchmarks.consensus [--pools N] [--items N] [--seed N]
"""

import sys
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from benchmarks.report import Target, check, count, print_table, seeded_parser
from reviews.methods.calibration import mark, voting_skill
from reviews.methods.consensus import GOOD, MOST_REVIEWS, UNSURE, VIOLATES, More, SendUp, Vote, panel_ruling

PREVALENCES = (0.02, 0.1, 0.4)
SHARED = 0.4
# Sensitivity, specificity, the chance of "unsure", and how much of an error is the rollout's doing.
POOL = np.array(
    [(0.95, 0.97, 0.05, SHARED)] * 4
    + [(0.85, 0.93, 0.05, SHARED)] * 10
    + [(0.70, 0.85, 0.05, SHARED)] * 4
    + [(0, 1, 0, 0), (0.5, 0.5, 0, 0)]
)
SENIOR = np.array([(0.97, 0.995, 0, SHARED)])
CANARIES_OF_EACH_KIND = 20
# An answer is an index into these.
LABELS = (GOOD, VIOLATES, UNSURE)
SAID_VIOLATES = (False, True, None)
RULE, COLD, MAJORITY = "The product's rule", "The same, with no canaries yet", "Majority of three"


def answer(people: np.ndarray, violates: np.ndarray, difficulty: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A row for each rollout, and a column for each person."""
    sensitivity, specificity, unsure, shared = people.T
    shape = (len(violates), len(people))
    strain = np.sqrt(shared) * difficulty[:, None] + np.sqrt(1 - shared) * rng.standard_normal(shape)
    right = strain < np.where(violates[:, None], ndtri(sensitivity), ndtri(specificity))
    return np.where(rng.random(shape) < unsure, LABELS.index(UNSURE), right == violates[:, None])


def ballots_after(each_kind: int, rng: np.random.Generator) -> list[list[Vote]]:
    """Each person's three possible votes, weighed by their answers on that many flawed and clean canaries."""
    flawed = np.repeat([True, False], each_kind)
    ballots = []
    for answers in answer(POOL, flawed, rng.standard_normal(len(flawed)), rng).T:
        marks = (mark(flawed=one, said_violates=SAID_VIOLATES[said]) for one, said in zip(flawed, answers, strict=True))
        skill = voting_skill(Counter(marks))
        ballots.append([Vote(label, skill) for label in LABELS])
    return ballots


def hear(votes: Sequence[Vote]) -> tuple[int, bool]:
    """How many of these votes the product asks for, and whether the case then goes to the senior."""
    heard = 0
    while isinstance(ruling := panel_ruling(votes[:heard], paid=None), More):
        heard += ruling.reviews
        if heard > len(votes):
            raise ValueError(f"The rule asks for more than the {len(votes)} votes that there are.")
    return heard, isinstance(ruling, SendUp)


@dataclass(frozen=True)
class Figures:
    """Percentages, but for the reviews per item."""

    missed: float
    false_violations: float
    precision: float
    reviews: float
    to_senior: float

    @classmethod
    def of(cls, violates: np.ndarray, reported: np.ndarray, reviews: np.ndarray, sent_up: np.ndarray) -> "Figures":
        violates, reported = violates.astype(bool), reported.astype(bool)
        return cls(
            missed=100 * np.mean(~reported[violates]),
            false_violations=100 * np.mean(reported[~violates]),
            precision=100 * np.mean(violates[reported]),
            reviews=np.mean(reviews),
            to_senior=100 * np.mean(sent_up),
        )


def work_pool(prevalence: float, items: int, rng: np.random.Generator) -> dict[str, np.ndarray]:
    """For each method, the arguments of `Figures.of`. All of them hear the same people, in the same order."""
    violates, difficulty = rng.random(items) < prevalence, rng.standard_normal(items)
    panels = rng.random((items, len(POOL))).argsort()[:, :MOST_REVIEWS]
    answers = np.take_along_axis(answer(POOL, violates, difficulty, rng), panels, axis=1)
    senior_confirms = answer(SENIOR, violates, difficulty, rng)[:, 0] == LABELS.index(VIOLATES)

    outcomes = {}
    for name, canaries in ((RULE, CANARIES_OF_EACH_KIND), (COLD, 0)):
        ballots = ballots_after(canaries, rng)
        reviews, sent_up = np.transpose(
            [
                hear([ballots[person][said] for person, said in zip(panel, row, strict=True)])
                for panel, row in zip(panels.tolist(), answers.tolist(), strict=True)
            ]
        )
        outcomes[name] = np.array([violates, sent_up & senior_confirms, reviews, sent_up])

    flags, passes = ((answers[:, :3] == LABELS.index(label)).sum(axis=1) for label in (VIOLATES, GOOD))
    tied = flags == passes
    outcomes[MAJORITY] = np.array([violates, np.where(tied, senior_confirms, flags > passes), [3] * items, tied])
    return outcomes


def measure(prevalence: float, pools: int, items: int, rng: np.random.Generator) -> dict[str, Figures]:
    worked = [work_pool(prevalence, items, rng) for _ in range(pools)]
    return {name: Figures.of(*np.hstack([pool[name] for pool in worked])) for name in worked[0]}


def targets(prevalence: float, figures: Figures) -> list[Target]:
    at = f"At {prevalence:.0%}:"
    return [
        Target(f"{at} violations missed, %", figures.missed, 9),
        Target(f"{at} reviews per item", figures.reviews, 2.8),
        Target(f"{at} clean items called violations, %", figures.false_violations, 0.35),
        Target(f"{at} items sent to the senior, %", figures.to_senior, 100 * prevalence + 14),
    ]


def main(arguments: Sequence[str] | None = None) -> int:
    parser = seeded_parser(__doc__)
    parser.add_argument("--pools", type=count, default=40)
    parser.add_argument("--items", type=count, default=5000, help="for each pool")
    options = parser.parse_args(arguments)
    rng = np.random.default_rng(options.seed)
    results = {prevalence: measure(prevalence, options.pools, options.items, rng) for prevalence in PREVALENCES}
    print_table(
        ("Prevalence", "Method", "Missed", "Clean called violations", "Precision", "Reviews", "To the senior"),
        [
            (
                f"{prevalence:.0%}",
                name,
                f"{one.missed:.1f}%",
                f"{one.false_violations:.2f}%",
                f"{one.precision:.0f}%",
                f"{one.reviews:.2f}",
                f"{one.to_senior:.1f}%",
            )
            for prevalence, methods in results.items()
            for name, one in methods.items()
        ],
        labels=2,
    )
    return check([one for prevalence, methods in results.items() for one in targets(prevalence, methods[RULE])])


if __name__ == "__main__":
    sys.exit(main())
