"""How an environment's reports are paid, and when they freeze it."""

from typing import Any

from django.core.exceptions import ValidationError
from django.db import transaction

from accounts.access import require
from accounts.models import User
from accounts.trail import record
from lifecycle.bugs.models import BugPolicy
from scopes.access import environments_for
from scopes.actions.rules import lock_environment
from scopes.models import Environment

SETTINGS = ["deadline_minutes", "default", "bonus", "penalty", "freeze_when", "backup", "duplicates_per_decision"]


@transaction.atomic
def set_policy(*, actor: User, environment: Environment, **fields: Any) -> BugPolicy:
    """Reports that are already filed keep their deadline and rewards."""
    require(set(fields) <= set(SETTINGS))
    policy = BugPolicy.of(lock_environment(actor, environment))
    changed = {name: value for name, value in fields.items() if getattr(policy, name) != value}
    backup = changed.get("backup")
    if backup and not environments_for(actor).exclude(pk=environment.pk).contains(backup):
        raise ValidationError("The backup must be another environment within your clearance.")
    for name, value in changed.items():
        setattr(policy, name, value)
    if changed:
        policy.full_clean()
        policy.save()
        details = changed | ({"backup": str(backup.public_id)} if backup else {})
        record(actor, "environment.bug_policy_set", environment, **details)
    return policy
