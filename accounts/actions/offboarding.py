"""Off-boarding: one action that takes away all that a person holds, and keeps all that they did."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import cast

from django.core.exceptions import ValidationError
from django.db import transaction
from django.dispatch import Signal
from django.utils.module_loading import autodiscover_modules

from accounts.actions.people import begin_change, check_another_admin_remains, set_active
from accounts.models import AuditEvent, User
from accounts.trail import record

# Sent with `user`. A receiver, in its app's `offboarding` module, changes nothing and returns a list of Holding.
listing_holdings = Signal()


@dataclass(frozen=True)
class Holding:
    """One kind of thing that a person has. Admins read it without clearance, so it counts and never names."""

    key: str
    label: str
    outcome: str
    count: int
    release: Callable[[User], object] | None = None  # Takes the admin. None: it stays.


def holdings_of(user: User) -> list[Holding]:
    autodiscover_modules("offboarding")
    answers = cast("list[tuple[object, list[Holding]]]", listing_holdings.send(sender=User, user=user))
    return sorted((holding for _, holdings in answers for holding in holdings), key=lambda holding: holding.label)


def last_offboarding(user: User) -> AuditEvent | None:
    """The trail's line, with what was counted. None if they were reactivated since."""
    events = AuditEvent.objects.filter(target_id=str(user.public_id), kind__in=["user.offboarded", "user.reactivated"])
    event = events.select_related("actor").order_by("pk").last()
    return event if event and event.kind == "user.offboarded" else None


def check_may_offboard(actor: User, user: User) -> None:
    check_another_admin_remains(user)
    if actor == user:
        raise ValidationError("You cannot off-board yourself. Ask another admin.")


@transaction.atomic
def offboard(*, actor: User, user: User) -> None:
    """Any admin may, whatever their clearance: shutting a door must never wait."""
    begin_change(actor, user)
    check_may_offboard(actor, user)
    if last_offboarding(user):
        return
    held = [holding for holding in holdings_of(user) if holding.count]
    set_active(actor=actor, user=user, active=False)
    for holding in held:
        if holding.release:
            holding.release(actor)
    record(actor, "user.offboarded", user, **{holding.key: holding.count for holding in held})
