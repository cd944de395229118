"""The findings that wait on a leaver."""

from django.dispatch import receiver
from django.urls import reverse

from accounts.actions.offboarding import Holding, listing_holdings
from accounts.models import User
from accounts.notifications.actions import notify
from findings.register.access import possible_owners, unresolved
from findings.register.actions.history import log
from findings.register.models import Finding


@receiver(listing_holdings)
def findings(user: User, **_: object) -> list[Holding]:
    owned = unresolved(Finding.objects.filter(owner=user))

    def disown(_: User) -> None:
        for finding in owned.select_for_update(of=["self"]).select_related("environment__tier").order_by("pk"):
            finding.owner = None
            entry = log(None, finding, "owner_left", "Its owner has left, so it has none.")
            notify(
                possible_owners(finding.environment),
                key=f"finding-owner-left:{entry.pk}",
                headline="A finding needs a new owner",
                path=reverse("finding", args=[finding.public_id]),
            )

    outcome = "Left without an owner. Those who can take them on are told"
    return [Holding("findings", "Unresolved findings that they own", outcome, owned.count(), disown)]
