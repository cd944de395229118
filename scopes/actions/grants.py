"""Who holds which role in an environment, and until when."""

from datetime import datetime

from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils import timezone

from accounts.models import User
from accounts.trail import record
from scopes.actions.rules import lock_environment
from scopes.eligibility import Eligibility
from scopes.models import REVIEWING_ROLES, Environment, Grant, Role


@transaction.atomic
def grant(*, actor: User, user: User, environment: Environment, role: Role | str, expires_at: datetime) -> Grant:
    environment = lock_environment(actor, environment)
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
    lock_environment(actor, grant.environment)
    grant.refresh_from_db()
    if grant.revoked_at:
        raise ValidationError("This grant was revoked. Assign the person again instead.")
    if expires_at == grant.expires_at:
        return
    grant.expires_at = expires_at
    _check(grant)
    grant.save(update_fields=["expires_at"])
    _record(actor, "grant.extended", grant, expires_at=expires_at)


@transaction.atomic
def revoke(*, actor: User, grant: Grant) -> None:
    lock_environment(actor, grant.environment)
    if Grant.objects.filter(pk=grant.pk, revoked_at=None).update(revoked_at=timezone.now()):
        _record(actor, "grant.revoked", grant)
    grant.refresh_from_db()


def _check(grant: Grant) -> None:
    now = timezone.now()
    user = User.objects.select_related("tier").get(pk=grant.user_id)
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
