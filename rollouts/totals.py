from django.db.models import FloatField, Max, Min, QuerySet, Sum
from django.db.models.functions import NullIf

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
