"""Making way when an import is removed."""

from typing import Any

from django.core.exceptions import ValidationError
from django.db.models import Min, ProtectedError, Q, QuerySet
from django.dispatch import receiver

from accounts.trail import record
from reviews.actions.cases import lock_cases
from reviews.actions.draws import line_up
from reviews.models import (
    Assignment,
    Audit,
    Canary,
    Case,
    Concern,
    Decision,
    Desk,
    Draft,
    Escalation,
    FlawReport,
    Item,
    Showing,
    Stratum,
    Verdict,
)
from reviews.models.audits import Priority
from rollouts.models import Rollout, RunPart
from rollouts.signals import removing_rollouts


@receiver(removing_rollouts)
def clear_reviews(sender: object, *, rollouts: QuerySet[Rollout], part: RunPart, **kwargs: Any) -> None:
    """An audit depends on every rollout that it could have drawn, since they are its population."""
    covering = Q(pk=None)
    for split, first in rollouts.order_by().values_list("split").annotate(first=Min("pk")):
        covering |= Q(split=split, drawn_through__gte=first)
    audits = list(part.audits.filter(covering))
    removed = Case.objects.filter(rollout__in=rollouts)
    affected = Case.objects.filter(Q(pk__in=removed) | Q(pk__in=Item.objects.filter(audit__in=audits).values("case")))
    ids = list(lock_cases(affected).values_list("pk", flat=True))

    judged = Case.objects.filter(
        Q(pk__in=Verdict.objects.values("assignment__case")) | Q(pk__in=Decision.objects.values("case")), pk__in=ids
    ).count()
    if judged:
        raise _refusal(f"Verdicts on {judged:,} rollout{'' if judged == 1 else 's'} depend on this import")
    if FlawReport.objects.filter(Q(rollout__in=rollouts) | Q(ranked_above__in=rollouts)).exists():
        raise _refusal("A reviewer has reported a flaw in one of this import's rollouts")
    if Canary.objects.filter(source__in=rollouts).exists():  # A probe's host needs no verdict of its own.
        raise _refusal("A canary was made from one of this import's rollouts")
    ids += Priority.objects.filter(audit__in=audits).values_list("case", flat=True)
    Showing.objects.filter(rollout__in=rollouts).delete()
    for audit in audits:
        record(None, "audit.removed", audit)
    Desk.objects.filter(audit__in=audits).update(audit=None)
    Item.objects.filter(audit__in=audits).delete()
    try:
        Stratum.objects.filter(audit__in=audits).delete()
        Audit.objects.filter(pk__in=[audit.pk for audit in audits]).delete()
    except ProtectedError as error:
        raise _refusal("A gate, a rollback search or a report depends on this import") from error
    Concern.objects.filter(assignment__case__in=removed).update(assignment=None)
    Assignment.objects.filter(case__in=removed).delete()
    Draft.objects.filter(rollout__in=rollouts).delete()
    Escalation.objects.filter(case__in=removed).delete()
    removed.delete()
    line_up(Case.objects.filter(pk__in=ids))


def _refusal(cause: str) -> ValidationError:
    return ValidationError(f"{cause}, so it cannot be removed. Import the right files into a new run instead.")
