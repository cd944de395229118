"""A file's pass mark, and which side of it passes. Both are changed by the Reward tab's own action."""

from typing import Any

from accounts.models import User
from lifecycle.exchange.settings import mark_of
from rollouts.reward.actions import choose_reward
from scopes.models import Environment


def changes_mark(environment: Environment, settings: dict[str, Any]) -> bool:
    return any(settings.get(key, value) != value for key, value in mark_of(environment).items())


def set_mark(actor: User, environment: Environment, settings: dict[str, Any], notices: list[str]) -> None:
    if not changes_mark(environment, settings):
        return
    wanted, pending = mark_of(environment) | settings, environment.pending_rewards.order_by("id").last()
    if not choose_reward(
        actor=actor,
        environment=environment,
        weights=pending.weights if pending else environment.reward_weights,
        lower_is_better=wanted["better"] == "lower",
        pass_mark=wanted["pass_mark"],
    ):
        notices.append("The new pass mark holds once a worker has gone through the stored rollouts.")
    elif environment.lowest_reward is not None:
        notices.append("This can change which stored rollouts count as paid. The Reward tab shows how many.")
