"""Whether bad behaviour is spreading through a run, and what the reward did meanwhile."""

from dataclasses import dataclass

from django.db.models import Sum

from findings.methods.signals import clearly_rose
from findings.runs.curves import Curve, Curves, Steps
from findings.runs.sample import Sample, WindowShare
from rollouts.models import RunPart
from scopes.models import Environment

HOLDS_WITHIN = 0.05  # Of the range of the environment's rewards.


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
    reward: RewardChange | None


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
    """The monitor whose flags rose most, or all of them together if none did alone."""
    rising = [curve for curve in curves.monitors if clearly_rose(curve.start, curve.end)]
    steepest = max(rising, key=lambda curve: (curve.at_end or 0) - (curve.at_start or 0), default=curves.flags)
    if not clearly_rose(steepest.start, steepest.end):
        return None
    reward = reward_change(environment, curves.reward.at_start, curves.reward.at_end)
    return FlagRise(steepest, curves.start, curves.end, reward)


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
