from django.db.models import Count, F, Q, QuerySet

from reviews.models import Audit, Case, Outcome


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
