"""Lists of runs and audits with their totals, each in one query."""

from django.db.models import Count, F, FloatField, Max, Min, Q, QuerySet, Sum
from django.db.models.functions import NullIf

from reviews.models import Audit, Case, Outcome
from rollouts.models import RunPart


def with_totals(parts: QuerySet[RunPart]) -> QuerySet[RunPart]:
    scored = NullIf(Sum("step_summaries__scored"), 0, output_field=FloatField())
    return (
        parts.select_related("run", "environment")
        .annotate(
            total=Sum("step_summaries__rollouts", default=0),
            scored=Sum("step_summaries__scored", default=0),
            first_step=Min("step_summaries__step"),
            last_step=Max("step_summaries__step"),
            mean_reward=Sum("step_summaries__reward_sum") / scored,
        )
        .order_by("-pk")
    )


def with_progress(audits: QuerySet[Audit]) -> QuerySet[Audit]:
    return (
        audits.select_related("part__run", "part__environment")
        .annotate(
            total=Count("items"),
            settled=Count("items", filter=Q(items__case__state=Case.State.SETTLED)),
            violations=Count("items", filter=Q(items__case__decision__outcome=Outcome.VIOLATES)),
        )
        .annotate(left=F("total") - F("settled"))
        .order_by("-pk")
    )
