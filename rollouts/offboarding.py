"""A leaver's uploads, which nobody else can see or finish, and the assistant's address if they chose it."""

from django.dispatch import receiver

from accounts.actions.offboarding import Holding, listing_holdings
from accounts.models import AuditEvent, User
from rollouts.assistant.models import AssistantEndpoint
from rollouts.uploads.actions import discard
from rollouts.uploads.models import Upload


@receiver(listing_holdings)
def uploads(user: User, **_: object) -> list[Holding]:
    waiting = Upload.objects.filter(uploaded_by=user).exclude(state=Upload.State.STARTED)

    def discard_all(_: User) -> None:
        for upload in waiting.select_for_update().defer("samples"):
            discard(upload)

    return [Holding("uploads", "Uploads that they never imported", "Deleted", waiting.count(), discard_all)]


@receiver(listing_holdings)
def assistant(user: User, **_: object) -> list[Holding]:
    set_by_them = AuditEvent.objects.filter(kind="assistant.allowed", actor=user)
    addresses = list(set_by_them.values_list("details__address", flat=True))
    theirs = AssistantEndpoint.objects.filter(address__in=addresses)
    outcome = "Kept, and transcripts still go there. Check that it is the lab’s, and change its key"
    return [Holding("assistant", "The assistant’s address, which they set", outcome, theirs.count())]
