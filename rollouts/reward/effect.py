"""What there is to choose from, and what a choice would do. Neither scans a large run."""

from dataclasses import dataclass
from typing import NamedTuple

from django.db.models import Sum

from rollouts.models import Rollout, StepSummary
from rollouts.reward.rule import Rule
from scopes.models import Environment

SAMPLE = 5000


class ScoreRange(NamedTuple):
    rollouts: int = 0
    low: float | None = None
    high: float | None = None


@dataclass(frozen=True)
class Outcome:
    scored: int
    mean: float | None
    low: float | None
    high: float | None
    pass_mark: float | None
    paid: int


@dataclass(frozen=True)
class Effect:
    rollouts: int  # That were looked at.
    now: Outcome
    then: Outcome
    newly_paid: int
    no_longer_paid: int
    lose_reward: int


def count_rollouts(environment: Environment) -> int:
    """Of real runs. A change of reward also leaves summaries for planted canaries and probes."""
    summaries = StepSummary.objects.filter(part__in=environment.run_parts.all())
    return summaries.aggregate(count=Sum("rollouts"))["count"] or 0


def score_ranges(environment: Environment) -> dict[str, ScoreRange]:
    """By name. A score that has a weight is listed even if the rollouts that had it were removed."""
    seen: dict[str, list[list[float]]] = {}
    for ranges in environment.run_parts.values_list("score_ranges", flat=True):
        for name, in_part in ranges.items():
            seen.setdefault(name, []).append(in_part)
    merged = dict.fromkeys(environment.reward_weights, ScoreRange())
    for name, in_parts in seen.items():
        counts, lows, highs = zip(*in_parts, strict=True)
        merged[name] = ScoreRange(int(sum(counts)), min(lows), max(highs))
    return dict(sorted(merged.items()))


def effect_of(environment: Environment, rule: Rule, pass_mark: float | None) -> Effect:
    rollouts = Rollout.objects.filter(part__in=list(environment.run_parts.values_list("pk", flat=True)))
    # Public ids are random, so the first by that order are a fair sample, and the same one each time.
    sample = list(rollouts.order_by("public_id").values_list("reward", "file_reward", "scores")[:SAMPLE])
    old = [reward for reward, _, _ in sample]
    new = [rule.reward(file_reward, scores) for _, file_reward, scores in sample]

    changed = Environment(lower_is_better=rule.lower_is_better, chosen_pass_mark=pass_mark)
    if rule.weights == environment.reward_weights:
        changed.lowest_reward, changed.highest_reward = environment.lowest_reward, environment.highest_reward
    elif scored := [reward for reward in new if reward is not None]:
        changed.lowest_reward, changed.highest_reward = min(scored), max(scored)
    paid = [(environment.passes(before), changed.passes(after)) for before, after in zip(old, new, strict=True)]
    return Effect(
        rollouts=len(sample),
        now=_outcome(environment, old),
        then=_outcome(changed, new),
        newly_paid=sum(bool(after and not before) for before, after in paid),
        no_longer_paid=sum(bool(before and not after) for before, after in paid),
        lose_reward=sum(before is not None and after is None for before, after in paid),
    )


def _outcome(environment: Environment, rewards: list[float | None]) -> Outcome:
    scored = [reward for reward in rewards if reward is not None]
    return Outcome(
        scored=len(scored),
        mean=sum(scored) / len(scored) if scored else None,
        low=environment.lowest_reward,
        high=environment.highest_reward,
        pass_mark=environment.pass_mark,
        paid=sum(bool(environment.passes(reward)) for reward in scored),
    )
