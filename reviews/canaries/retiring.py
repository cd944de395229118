"""Taking a canary out of every score. Apart from the other actions, since settling a case can do it too."""

from functools import partial

from django.db import transaction
from django.utils import timezone

from accounts.models import User
from accounts.trail import record
from reviews.calibration.actions.pauses import reconsider
from reviews.models import Canary


def retire(canary: Canary, *, by: User | None) -> None:
    if Canary.objects.filter(pk=canary.pk, retired_at=None).update(retired_at=timezone.now(), rescore_due=True):
        record(by, "canary.retired", canary)
        # After the commit: the caller may hold a case's lock, and calibrations are locked before cases.
        transaction.on_commit(partial(rescore_without, canary.pk, by))


def rescore_without(canary_id: int, by: User | None = None) -> None:
    reconsider(actor=by, canary=Canary.objects.get(pk=canary_id))
    Canary.objects.filter(pk=canary_id).update(rescore_due=False)
