"""What an audit has cost so far."""

from dataclasses import dataclass

from django.db.models import Max, Q, Sum

from reviews.hours.ledger import Line, Total, lines_of, total_of
from reviews.models import Audit, Case, Mode
from reviews.models.hours import Duty, Stint


@dataclass(frozen=True)
class AuditCost:
    parts: list[tuple[str, Total]]
    total: Total
    shared_seconds: int  # Spent on its cases, and paid by other audits.
    simulated: bool


def cost_of(audit: Audit) -> AuditCost:
    stints = Stint.objects.filter(Q(audit=audit) | _preparation_for(audit))
    lines = lines_of(stints, "overhead", "user__is_simulated")
    named: dict[str, list[Line]] = {}
    for line in lines:
        if not line.about["overhead"]:
            name = str(line.duty.label)
        else:
            name = "Canaries: reviewing them" if line.duty == Duty.AUDITOR else "Canaries: keeping the pool"
        named.setdefault(name, []).append(line)
    cases = Case.objects.filter(items__audit=audit)
    shared = Stint.objects.filter(assignment__case__in=cases, overhead=False).exclude(audit=audit)
    return AuditCost(
        [(name, total_of(part)) for name, part in named.items()],
        total_of(lines),
        shared.aggregate(seconds=Sum("seconds", default=0))["seconds"],
        any(line.about["user__is_simulated"] for line in lines),
    )


def _preparation_for(audit: Audit) -> Q:
    """Work on canaries while no audit ran is paid by the next one that uses them."""
    if audit.mode == Mode.OWN:
        return Q(pk=None)
    environment = audit.part.environment_id
    earlier = Audit.objects.filter(part__environment=environment, pk__lt=audit.pk).exclude(mode=Mode.OWN)
    since = earlier.aggregate(at=Max("created_at"))["at"]
    before = Q(audit=None, overhead=True, environment=environment, created_at__lte=audit.created_at)
    return before & Q(created_at__gt=since) if since else before
