import math
from collections.abc import Mapping
from datetime import timedelta

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import F
from django.utils import timezone

from accounts import trail
from accounts.access import require
from accounts.models import User
from rollouts import derived, locks
from rollouts.models import PendingReward, RunPart
from rollouts.reward.effect import count_rollouts, score_ranges
from rollouts.reward.rule import Rule, is_workable
from scopes.access import may
from scopes.models import Environment

AT_ONCE = 20_000  # Rollouts that a request rewrites itself, in a second or two.
SILENCE = timedelta(seconds=30)


@transaction.atomic
def choose_reward(
    *,
    actor: User,
    environment: Environment,
    weights: Mapping[str, float],
    lower_is_better: bool = False,
    pass_mark: float | None = None,
) -> bool:
    """No weights mean the file's reward, and no pass mark the middle of the observed range.

    Returns whether it is in force. If not, a worker is to call `apply_pending`, and the sweep sees to that.
    """
    require(may(actor, environment))
    environment.refresh_from_db()
    rule = Rule({name: float(weight) for name, weight in weights.items() if weight}, lower_is_better)
    _check(environment, rule, pass_mark)

    latest = environment.pending_rewards.order_by("id").last()
    before = Rule(latest.weights, latest.lower_is_better) if latest else Rule.of(environment)
    mark_before = latest.pass_mark if latest else environment.chosen_pass_mark
    if rule != before:
        # A score's name may say what the environment is about, so the trail has only the numbers.
        numbers = [weight for _, weight in sorted(rule.weights.items())]
        trail.record(actor, "environment.reward_chosen", environment, weights=numbers, lower_is_better=lower_is_better)
    if pass_mark != mark_before:
        trail.record(actor, "environment.pass_mark_changed", environment, before=mark_before, after=pass_mark)

    environment.pending_rewards.create(
        chosen_by=actor, weights=rule.weights, lower_is_better=lower_is_better, pass_mark=pass_mark
    )
    if (latest or rule != before) and count_rollouts(environment) > AT_ONCE:
        return False
    _apply(environment.pk)
    environment.refresh_from_db()
    return True


def _check(environment: Environment, rule: Rule, pass_mark: float | None) -> None:
    if pass_mark is not None and not math.isfinite(pass_mark):
        raise ValidationError("Enter the pass mark as a number.")
    known = score_ranges(environment)
    for name, weight in rule.weights.items():
        if name not in known:
            raise ValidationError(f"No rollout of this environment has a score named “{name}”.")
        if not is_workable(weight):
            raise ValidationError(f"The weight of “{name}” must be of a size from 1e-12 to 1e12.")


def apply_pending(environment_id: int) -> None:
    """Does nothing while another worker is at it. If this one is killed, nothing has changed and the choice waits."""
    with locks.claim(locks.REWARD_JOB, environment_id) as claimed:
        while claimed and PendingReward.objects.filter(environment=environment_id).exists():
            _apply(environment_id)


@transaction.atomic
def _apply(environment_id: int) -> None:
    """In one transaction, so that no page and no audit ever sees two kinds of reward side by side."""
    locks.hold(locks.REWARDS, [environment_id])
    waiting = list(PendingReward.objects.filter(environment=environment_id).order_by("id"))
    if not waiting:
        return
    choice, environment = waiting[-1], Environment.objects.get(pk=environment_id)
    rule = Rule(choice.weights, choice.lower_is_better)
    stored = Environment.objects.filter(pk=environment_id)
    if rule != Rule.of(environment):
        for part in RunPart.of_any_purpose.filter(environment=environment):
            derived.rescore(part, rule)
        stored.update(
            reward_weights=rule.weights,
            lower_is_better=rule.lower_is_better,
            reward_revision=F("reward_revision") + 1,
            **derived.observed_range(environment),
        )
    stored.update(chosen_pass_mark=choice.pass_mark)
    PendingReward.objects.filter(pk__in=[each.pk for each in waiting]).delete()


def take_due() -> set[int]:
    """Environments whose choice still waits. Each is handed out once per silence, so no queue piles up."""
    now = timezone.now()
    due = dict(PendingReward.objects.filter(touched_at__lt=now - SILENCE).values_list("pk", "environment"))
    PendingReward.objects.filter(pk__in=due).update(touched_at=now)
    return set(due.values())
