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
from scopes.access import STANDING
from scopes.actions.rules import lock_environment
from scopes.eligibility import Eligibility
from scopes.models import REVIEWING_ROLES, Environment, Grant, Role


@transaction.atomic
def grant(*, actor: User, user: User, environment: Environment, role: Role | str, expires_at: datetime) -> Grant:
    return _give(actor, Eligibility(_lock(actor, environment)), user, role, expires_at)


@transaction.atomic
def extend(*, actor: User, grant: Grant, expires_at: datetime) -> None:
    """Move the end date, also of a grant that has expired. The person must still qualify."""
    environment = _lock(actor, grant.environment)
    grant.refresh_from_db()
    _move_end(actor, Eligibility(environment), grant, expires_at)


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
    eligibility = Eligibility(environment)  # Once: it reads everyone's vetting and declarations.
    held = {each.user_id: each for each in environment.grants.filter(STANDING, role=role)}
    outcome = TeamOutcome()
    for user in people:
        try:
            if user.pk not in held:
                _give(actor, eligibility, user, role, expires_at)
                outcome.assigned[user] = "Assigned"
            elif held[user.pk].expires_at < expires_at:
                _move_end(actor, eligibility, held[user.pk], expires_at)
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


def _give(actor: User, eligibility: Eligibility, user: User, role: str, expires_at: datetime) -> Grant:
    if role not in Role.values:
        raise ValidationError("Choose one of the roles.")
    given = Grant(user=user, environment=eligibility.environment, role=role, granted_by=actor, expires_at=expires_at)
    _check(given, eligibility)
    given.save()
    _record(actor, "grant.given", given, expires_at=expires_at)
    return given


def _move_end(actor: User, eligibility: Eligibility, grant: Grant, expires_at: datetime) -> None:
    if grant.revoked_at:
        raise ValidationError("This grant was revoked. Assign the person again instead.")
    if expires_at == grant.expires_at:
        return
    grant.expires_at = expires_at
    _check(grant, eligibility)
    grant.warned_at = None
    grant.save(update_fields=["expires_at", "warned_at"])
    _record(actor, "grant.extended", grant, expires_at=expires_at)


def _check(grant: Grant, eligibility: Eligibility) -> None:
    user = User.objects.select_related("tier", "organisation").get(pk=grant.user_id)
    if obstacles := eligibility.obstacles(user, grant.role):
        raise ValidationError([ValidationError(obstacle) for obstacle in obstacles])
    if grant.expires_at <= timezone.now():
        raise ValidationError("Choose an end date in the future.")
    others = user.grants.filter(STANDING, environment=grant.environment_id).exclude(pk=grant.pk)
    if others.filter(role=grant.role).exists():
        raise ValidationError(f"{user} already holds this role here. Extend that grant instead.")
    if grant.role == Role.DESIGNER and others.filter(role__in=REVIEWING_ROLES).exists():
        raise ValidationError(f"{user} reviews this environment, so cannot design it too. Revoke that grant first.")


def _record(actor: User, kind: str, grant: Grant, **details: object) -> None:
    record(actor, kind, grant.user, role=Role(grant.role).label, environment=grant.environment.public_id, **details)
