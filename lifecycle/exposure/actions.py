from django.core.exceptions import ValidationError
from django.db import transaction

from accounts.actions.rules import lock_site
from accounts.models import User
from accounts.trail import record
from lifecycle.exposure.access import may_set_limits
from scopes.exposure.holdings import Exposure, Holder
from scopes.exposure.models import AcceptedExposure, ExposureLimits


@transaction.atomic
def set_limits(*, actor: User, per_person: int, per_organisation: int, percent: int) -> None:
    if not may_set_limits(actor):
        raise ValidationError("Only a researcher or an admin can do this.")
    lock_site()
    wanted = {"per_person": per_person, "per_organisation": per_organisation, "percent": percent}
    before, limits = ExposureLimits.load(), ExposureLimits(pk=1, **wanted)
    limits.clean_fields()
    if any(getattr(before, name) != value for name, value in wanted.items()):
        limits.save()
        record(actor, "exposure.limits_set", limits, **wanted)


@transaction.atomic
def accept(*, actor: User, holder: Holder, known: int) -> None:
    """`known` is the number of environments that the researcher was shown."""
    lock_site()
    holding = Exposure(actor).holdings.get(holder)
    if holding is None or not holding.needs_attention:
        return
    if holding.known != known:
        raise ValidationError(f"{holder} now knows {holding.known} environments. Look again before you accept.")
    whose = {"user" if holding.is_person else "organisation": holder}
    AcceptedExposure.objects.create(**whose, environment_ids=sorted(holding.sights), accepted_by=actor)
    record(actor, "exposure.accepted", holder, environments=known)
