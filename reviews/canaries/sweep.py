from django.db.models import QuerySet
from django.urls import reverse
from django.utils import timezone

from accounts.notifications.actions import notify
from accounts.prepared import prepared
from reviews.canaries.access import IN_POOL, MOST_EXPOSURES, exposures
from reviews.canaries.actions import hold, spend
from reviews.canaries.doubts import failed_canaries, outdated_canaries, tainted_copies
from reviews.canaries.health import lately_unchecked
from reviews.canaries.keepers import keepers_of
from reviews.canaries.retiring import rescore_without
from reviews.models import Canary


def sweep() -> None:
    for pk in Canary.objects.filter(rescore_due=True).values_list("pk", flat=True):
        rescore_without(pk)
    for canary in failed_canaries():
        hold(canary, Canary.Hold.FAILED)
    for canary in tainted_copies():
        hold(canary, Canary.Hold.SOURCE_FLAWED)
    for canary in outdated_canaries():
        hold(canary, Canary.Hold.SCOPE_CHANGED)
    for canary in _worn_out(MOST_EXPOSURES):
        spend(canary, by=None)
    _tell_of_dry_pools()


@prepared
def _worn_out(most: int) -> QuerySet[Canary]:
    return Canary.objects.filter(IN_POOL).alias(people=exposures()).filter(people__gte=most)


def _tell_of_dry_pools() -> None:
    """Once for each day on which work went unchecked."""
    dry = lately_unchecked().filter(opened_at__date=timezone.localdate())
    for pk, public_id in dry.values_list("case__environment", "case__environment__public_id").distinct():
        notify(
            keepers_of(pk),
            key=f"pool-dry:{public_id}:{timezone.localdate()}",
            headline="An auditor has run out of canaries, so their work is going unchecked",
            path=reverse("canaries", args=[public_id]),
        )
