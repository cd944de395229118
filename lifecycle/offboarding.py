from django.dispatch import receiver

from accounts.actions.offboarding import Holding, listing_holdings
from accounts.models import User
from lifecycle.changes.models import Proposal


@receiver(listing_holdings)
def proposals(user: User, **_: object) -> list[Holding]:
    waiting = Proposal.objects.filter(author=user, state=Proposal.State.OPEN)
    outcome = "Kept, for a researcher to approve or decline"
    return [Holding("proposals", "Open proposals to change a scope", outcome, waiting.count())]
