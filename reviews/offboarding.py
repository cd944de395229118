"""A leaver's work in hand. Canaries are counted with the rest."""

from django.dispatch import receiver

from accounts.actions.offboarding import Holding, listing_holdings
from accounts.models import User
from reviews.actions.cases import advance, lock_cases
from reviews.actions.offers import lock_desk
from reviews.models import Assignment, Case, Verdict

State = Assignment.State


@receiver(listing_holdings)
def work(user: User, **_: object) -> list[Holding]:
    unfinished = user.assignments.filter(state__in=[State.QUEUED, State.LEASED])

    def hand_back(_: User) -> None:
        lock_desk(user)
        unfinished.filter(state=State.QUEUED).delete()
        held = list(unfinished.values_list("case", flat=True))
        unfinished.update(state=State.LAPSED)
        for case in lock_cases(Case.objects.filter(pk__in=held)):
            advance(case)

    verdicts = Verdict.objects.filter(assignment__auditor=user)
    return [
        Holding("reviews", "Reviews that they have open or queued", "Handed to others", unfinished.count(), hand_back),
        Holding("verdicts", "Verdicts", "Kept, and still counted", verdicts.count()),
    ]
