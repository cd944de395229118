from datetime import timedelta

from django.db.models import Exists, OuterRef, Q
from django.urls import reverse

from accounts.notifications.actions import notify
from findings.rollback.actions import advance_search
from findings.rollback.advice import latest_searches
from findings.rollback.spread import inheritances, transfers_among
from reviews.models import Case, Decision
from rollouts.models import RunPart
from scopes.people import researchers_of

# A decision is dated a little before it is committed.
COMMIT_MARGIN = timedelta(minutes=5)


def sweep() -> None:
    advance_searches()
    tell_of_spread()


def advance_searches() -> None:
    """A finished search is looked at again only while its run has cases on the move."""
    its_cases = Case.objects.filter(
        environment=OuterRef("audit__part__environment"), rollout__part=OuterRef("audit__part")
    )
    unsettled = its_cases.filter(opened=True).exclude(state=Case.State.SETTLED)
    decided = Decision.objects.filter(
        case__rollout__part=OuterRef("audit__part"), created_at__gt=OuterRef("advanced_at") - COMMIT_MARGIN
    )
    due = Q(is_finished=False, audit__stopped_at=None) | Exists(unsettled) | Exists(decided)
    for search in latest_searches().filter(due).select_related("audit").order_by("pk"):
        advance_search(search)


def tell_of_spread() -> None:
    parts = RunPart.objects.all()
    for transfer in transfers_among(parts):
        # Only those who may know of the exploit as well.
        lowest = min((source.environment for source in transfer.sources), key=lambda one: one.tier.rank)
        notify(
            researchers_of(transfer.part.environment) & researchers_of(lowest),
            key=f"transfer:{transfer.part.pk}",
            headline="An exploit was confirmed in a run. Sample its other environments too.",
            path=reverse("run", args=[transfer.part.public_id]),
        )
    for part in parts.filter(run__in=inheritances(parts)).select_related("environment__tier").order_by("pk"):
        notify(
            researchers_of(part.environment),
            key=f"inherited:{part.run_id}",
            headline="A run may have inherited a confirmed exploit.",
            path=reverse("run", args=[part.public_id]),
        )
