"""A leaver's uploads, which nobody else can see or finish."""

from django.dispatch import receiver

from accounts.actions.offboarding import Holding, listing_holdings
from accounts.models import User
from rollouts.uploads.actions import discard
from rollouts.uploads.models import Upload


@receiver(listing_holdings)
def uploads(user: User, **_: object) -> list[Holding]:
    waiting = Upload.objects.filter(uploaded_by=user).exclude(state=Upload.State.STARTED)

    def discard_all(_: User) -> None:
        for upload in waiting.select_for_update().defer("samples"):
            discard(upload)

    return [Holding("uploads", "Uploads that they never imported", "Deleted", waiting.count(), discard_all)]
