"""The flaws that reviewers reported among the rollouts which an audit covers."""

from dataclasses import dataclass

from django.db.models import Count, Q, QuerySet

from accounts.models import User
from reviews.access import flaw_reports_for
from reviews.models import Audit, Flaw, FlawReport
from reviews.questions import MEANINGS

# Not withdrawn. A pause voids all but a report of an escape.
STANDING = Q(Q(assignment__voided_by=None) | Q(kind=Flaw.ESCAPE), withdrawal=None)


@dataclass(frozen=True)
class Tally:
    kind: Flaw
    meaning: str
    rollouts: int
    reports: int
    simulated: int


def counted_reports(user: User, audit: Audit) -> QuerySet[FlawReport]:
    """Sampled or not, so that a report on a canary or a sibling counts."""
    return flaw_reports_for(user).filter(
        STANDING, rollout__part=audit.part_id, rollout__split=audit.split, rollout__lte=audit.drawn_through
    )


def tallies_of(user: User, audit: Audit) -> list[Tally]:
    rows = (
        counted_reports(user, audit)
        .order_by()
        .values_list("kind")
        .annotate(
            rollouts=Count("rollout", distinct=True),
            reports=Count("pk"),
            simulated=Count("pk", filter=Q(assignment__auditor__is_simulated=True) | Q(decider__is_simulated=True)),
        )
    )
    counts = {kind: rest for kind, *rest in rows}
    return [Tally(kind, MEANINGS[kind], *counts[kind]) for kind in Flaw if kind in counts]
