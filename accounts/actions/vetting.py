"""The record of who knows which domain."""

from datetime import datetime

from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils import timezone

from accounts.access import current_vettings
from accounts.actions.rules import check_admin, check_second_person, lock_site
from accounts.models import Domain, User, Vetting
from accounts.trail import record


@transaction.atomic
def vet(*, actor: User, user: User, domain: Domain, evidence: str = "", expires_at: datetime | None = None) -> Vetting:
    """Vetting someone again replaces their current record for the domain, so that withdrawing one row is enough."""
    check_admin(actor)
    check_second_person(actor, user, "vet yourself")
    if expires_at and expires_at <= timezone.now():
        raise ValidationError("Choose an expiry date in the future, or none.")
    lock_site()
    current = current_vettings().filter(user=user, domain=domain)
    if same := current.filter(evidence=evidence, expires_at=expires_at).first():
        return same
    current.update(withdrawn_at=timezone.now())
    vetting = Vetting.objects.create(
        user=user, domain=domain, evidence=evidence, approved_by=actor, expires_at=expires_at
    )
    record(actor, "user.vetted", user, domain=domain.name, expires_at=expires_at)
    return vetting


@transaction.atomic
def withdraw_vetting(*, actor: User, vetting: Vetting) -> None:
    check_admin(actor)
    if Vetting.objects.filter(pk=vetting.pk, withdrawn_at=None).update(withdrawn_at=timezone.now()):
        record(actor, "user.vetting_withdrawn", vetting.user, domain=vetting.domain.name)
