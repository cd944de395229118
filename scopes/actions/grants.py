"""Who holds which role in an environment, and until when."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime

from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils import timezone

from accounts.actions.rules import lock_site
from accounts.models import User
from accounts.trail import record
from scopes.actions.rules import lock_environment
from scopes.eligibility import Eligibility
from scopes.models import REVIEWING_ROLES, Environment, Grant, Role


@transaction.atomic
def grant(*, actor: User, user: User, environment: Environment, role: Role | str, expires_at: datetime) -> Grant:
    environment = _lock(actor, environment)
    if role not in Role.values:
        raise ValidationError("Choose one of the roles.")
    given = Grant(user=user, environment=environment, role=role, granted_by=actor, expires_at=expires_at)
    _check(given)
    given.save()
    _record(actor, "grant.given", given, expires_at=expires_at)
    return given


@transaction.atomic
def extend(*, actor: User, grant: Grant, expires_at: datetime) -> None:
    """Move the end date, also of a grant that has expired. The person must still qualify."""
    _lock(actor, grant.environment)
    grant.refresh_from_db()
    if grant.revoked_at:
        raise ValidationError("This grant was revoked. Assign the person again instead.")
    if expires_at == grant.expires_at:
        return
    grant.expires_at = expires_at
    _check(grant)
    grant.warned_at = None
    grant.save(update_fields=["expires_at", "warned_at"])
    _record(actor, "grant.extended", grant, expires_at=expires_at)


@dataclass
class TeamOutcome:
    assigned: dict[User, str] = field(default_factory=dict)  # With what was done for each.
    refused: dict[User, list[str]] = field(default_factory=dict)


@transaction.atomic
def grant_team(
    *, actor: User, people: Iterable[User], environment: Environment, role: Role | str, expires_at: datetime
) -> TeamOutcome:
    """One refusal stops nobody else. A grant that ends sooner is extended, so this also renews a team."""
    environment = _lock(actor, environment)
    current = environment.grants.filter(role=role, revoked_at=None, expires_at__gt=timezone.now())
    held = {each.user_id: each for each in current}
    outcome = TeamOutcome()
    for user in people:
        try:
            if user.pk not in held:
                grant(actor=actor, user=user, environment=environment, role=role, expires_at=expires_at)
                outcome.assigned[user] = "Assigned"
            elif held[user.pk].expires_at < expires_at:
                extend(actor=actor, grant=held[user.pk], expires_at=expires_at)
                outcome.assigned[user] = "Extended"
            else:
                outcome.assigned[user] = "Already assigned"
        except ValidationError as refusal:
            outcome.refused[user] = refusal.messages
    return outcome


@transaction.atomic
def revoke(*, actor: User, grant: Grant) -> None:
    lock_environment(actor, grant.environment)
    if Grant.objects.filter(pk=grant.pk, revoked_at=None).update(revoked_at=timezone.now()):
        _record(actor, "grant.revoked", grant)
    grant.refresh_from_db()


def _lock(actor: User, environment: Environment) -> Environment:
    lock_site()  # Declarations take this lock, so a conflict cannot arrive between the check and the grant.
    return lock_environment(actor, environment)


def _check(grant: Grant) -> None:
    now = timezone.now()
    user = User.objects.select_related("tier", "organisation").get(pk=grant.user_id)
    if obstacles := Eligibility(grant.environment).obstacles(user, grant.role):
        raise ValidationError([ValidationError(obstacle) for obstacle in obstacles])
    if grant.expires_at <= now:
        raise ValidationError("Choose an end date in the future.")
    others = user.grants.filter(environment=grant.environment, revoked_at=None, expires_at__gt=now).exclude(pk=grant.pk)
    if others.filter(role=grant.role).exists():
        raise ValidationError(f"{user} already holds this role here. Extend that grant instead.")
    if grant.role == Role.DESIGNER and others.filter(role__in=REVIEWING_ROLES).exists():
        raise ValidationError(f"{user} reviews this environment, so cannot design it too. Revoke that grant first.")


def _record(actor: User, kind: str, grant: Grant, **details: object) -> None:
    record(actor, kind, grant.user, role=Role(grant.role).label, environment=grant.environment.public_id, **details)
