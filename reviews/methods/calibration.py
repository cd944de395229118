"""How well an auditor judges canaries, how often to serve one, and when to pause."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum

PAUSE_AT = 7.0
WATCH_AT = 3.5
# A chart starts to climb only at the first canary of a bad stretch, which began some items earlier.
DOUBTFUL_ITEMS_BEFORE = 150


class Answer(StrEnum):
    MISSED = "missed"
    CAUGHT = "caught"
    FALSE_ALARM = "false_alarm"
    PASSED = "passed"
    UNSURE = "unsure"


# Roughly the log-likelihood ratio of a bad against a good auditor, in the order of `Answer`.
POINTS = {
    chart: dict(zip(Answer, points, strict=True))
    for chart, points in {
        "misses": (1.5, -1, 0, 0, 0),
        "false_flags": (0, 0, 2, -1, 0),
        "any_error": (1.25, -0.5, 1.75, -0.5, 0),
        "unsure": (-0.5, -0.5, -0.5, -0.5, 1),
    }.items()
}


def mark(*, flawed: bool, said_violates: bool | None) -> Answer:
    """`said_violates` is None for "unsure" and for a skip."""
    if said_violates is None:
        return Answer.UNSURE
    if flawed:
        return Answer.CAUGHT if said_violates else Answer.MISSED
    return Answer.FALSE_ALARM if said_violates else Answer.PASSED


@dataclass(frozen=True)
class Alarm:
    chart: str
    climb_began: int  # The index of the first answer after the chart was last at zero.


def run_charts(answers: Sequence[Answer]) -> tuple[dict[str, float], Alarm | None]:
    """The four CUSUM totals, and the alarm if one reached the limit. Later answers do not undo an alarm."""
    totals = dict.fromkeys(POINTS, 0.0)
    climb_began = dict.fromkeys(POINTS, 0)
    for index, answer in enumerate(answers):
        for chart, points in POINTS.items():
            if totals[chart] == 0:
                climb_began[chart] = index
            totals[chart] = max(0.0, totals[chart] + points[answer])
        if fired := [chart for chart, total in totals.items() if total >= PAUSE_AT]:
            earliest = min(fired, key=climb_began.__getitem__)
            return totals, Alarm(earliest, climb_began[earliest])
    return totals, None


def canary_rate(canaries_seen: int, charts: Mapping[str, float]) -> float:
    rate = 0.4 if canaries_seen < 20 else 0.2 if canaries_seen < 40 else 0.08
    return max(rate, 0.3) if any(total >= WATCH_AT for total in charts.values()) else rate


@dataclass(frozen=True)
class Skill:
    sensitivity: float
    specificity: float


def voting_skill(counts: Mapping[str, int]) -> Skill:
    """Posterior means from Beta(4, 1) and Beta(9, 1): under a flat prior a newcomer's vote would weigh nothing."""
    seen = Counter(counts)
    return Skill(
        sensitivity=(4 + seen[Answer.CAUGHT]) / (5 + seen[Answer.CAUGHT] + seen[Answer.MISSED]),
        specificity=(9 + seen[Answer.PASSED]) / (10 + seen[Answer.PASSED] + seen[Answer.FALSE_ALARM]),
    )


@dataclass(frozen=True)
class Rate:
    hits: int
    tries: int
    low: float
    high: float

    @property
    def share(self) -> float:
        return self.hits / self.tries


def rate(hits: int, others: int) -> Rate | None:
    """With the central 95% of Beta(1 + hits, 1 + others), stretched to hold the observed share. None if untried."""
    from scipy.special import betaincinv  # Slow to import, and most requests never need it.

    if hits + others == 0:
        return None
    low, high = betaincinv(1 + hits, 1 + others, [0.025, 0.975])
    share = hits / (hits + others)
    return Rate(hits, hits + others, min(float(low), share), max(float(high), share))
