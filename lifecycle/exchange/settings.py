"""An environment's settings, as its file has them."""

from typing import Any

from accounts.models import AuditEvent
from scopes.models import Environment

CHANGES = ("renamed", "tier_changed", "domain_changed", "language_changed", "pass_mark_changed", "reward_chosen")


def mark_of(environment: Environment) -> dict[str, Any]:
    """As last chosen, also while that choice waits for a worker."""
    pending = environment.pending_rewards.order_by("id").last()
    return {
        "pass_mark": pending.pass_mark if pending else environment.chosen_pass_mark,
        "better": "lower" if (pending or environment).lower_is_better else "higher",
    }


def settings_of(environment: Environment) -> dict[str, Any]:
    domain = environment.domain.name if environment.domain else ""
    own = {"name": environment.name, "tier": environment.tier.name, "domain": domain, "language": environment.language}
    return own | mark_of(environment)


def settings_version(environment: Environment) -> int:
    """Settings are changed in place, but the trail has each change."""
    kinds = [f"environment.{change}" for change in CHANGES]
    return 1 + AuditEvent.objects.filter(target_id=str(environment.public_id), kind__in=kinds).count()
