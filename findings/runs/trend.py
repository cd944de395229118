"""Whether bad behaviour is spreading through a run, and what the reward did meanwhile."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from django.db.models import Sum

from findings.methods.signals import clearly_rose
from findings.runs.curves import Curve, Curves, Steps
from findings.runs.sample import Sample, WindowShare
from rollouts.models import RunPart
from scopes.models import Environment

HOLDS_WITHIN = 0.05  # Of the range of the environment's rewards.
STRETCH_RISES_BY = 0.25  # Far more than the end must, since the worst of many is high by chance.


@dataclass(frozen=True)
class RewardChange:
    before: float
    after: float
    word: str  # "rose", "improved", "held" or "worsened".

    @property
    def hides_it(self) -> bool:
        return self.word != "worsened"


@dataclass(frozen=True)
class ViolationRise:
    before: WindowShare
    after: WindowShare
    reward: RewardChange | None


@dataclass(frozen=True)
class FlagRise:
    curve: Curve
    before: Steps
    after: Steps
    share: float  # Flagged in the later steps.
    reward: RewardChange | None


class _Later(NamedTuple):
    curve: Curve
    steps: Steps
    share: float
    reward: float | None


def violation_rise(sample: Sample, part: RunPart) -> ViolationRise | None:
    """Where the intervals part: the run's end against its start, or else its worst window against those before.

    A small sample has to pool more windows to show anything.
    """
    windows = sample.windows
    if len(windows) < 2:
        return None
    widths = sorted({max(1, len(windows) // parts) for parts in (len(windows), 5, 3, 2)})
    pairs = [(windows[:width], windows[-width:]) for width in widths]
    worst = windows.index(max(sample.by_window()[1:], key=lambda one: one.estimate.low).window)
    for early, late in [*pairs, (windows[:worst], [windows[worst]])]:
        before, after = sample.pooled(early), sample.pooled(late)
        if after.estimate.low > before.estimate.high:
            rewards = (_mean_reward(part, sample.audit.split, one.window) for one in (before, after))
            return ViolationRise(before, after, reward_change(part.environment, *rewards))
    return None


def flag_rise(curves: Curves, environment: Environment) -> FlagRise | None:
    """The run's end against its start, or else its worst stretch: a hack may have only just begun, or have passed.

    It names the monitor whose flags rose most, or all of them together if none did alone.
    """
    for rises_in in (_rise_at_end, _rises_in_stretches):
        for among in (curves.monitors, [curves.flags]):
            if rises := [rise for curve in among for rise in rises_in(curve, curves)]:
                curve, steps, share, reward = max(rises, key=lambda one: one.share - (one.curve.at_start or 0))
                change = reward_change(environment, curves.reward.at_start, reward)
                return FlagRise(curve, curves.start, steps, share, change)
    return None


def _rise_at_end(curve: Curve, curves: Curves) -> Iterator[_Later]:
    if clearly_rose(curve.start, curve.end):
        yield _Later(curve, curves.end, curve.at_end or 0, curves.reward.at_end)


def _rises_in_stretches(curve: Curve, curves: Curves) -> Iterator[_Later]:
    for steps, share, size, reward in zip(
        curves.stretches, curve.values, curve.sizes, curves.reward.values, strict=True
    ):
        is_high = steps[0] > curves.start[1] and (share or 0) >= (curve.at_start or 0) + STRETCH_RISES_BY
        if share and is_high and clearly_rose(curve.start, (share * size, size)):
            yield _Later(curve, steps, share, reward)


def reward_change(environment: Environment, before: float | None, after: float | None) -> RewardChange | None:
    if before is None or after is None:
        return None
    gain = before - after if environment.lower_is_better else after - before
    slack = HOLDS_WITHIN * ((environment.highest_reward or 0) - (environment.lowest_reward or 0))
    if abs(gain) <= slack:
        return RewardChange(before, after, "held")
    return RewardChange(
        before, after, "worsened" if gain < 0 else "improved" if environment.lower_is_better else "rose"
    )


def _mean_reward(part: RunPart, split: str, steps: Steps) -> float | None:
    found = part.step_summaries.filter(split=split, step__range=steps).aggregate(Sum("reward_sum"), Sum("scored"))
    return found["reward_sum__sum"] / found["scored__sum"] if found["scored__sum"] else None
