from collections.abc import Iterator

from django.db.models import Q
from django.urls import reverse

from accounts.models import User
from auditplatform.steps.step import Step, count
from findings.register.access import findings_for, unresolved
from findings.register.models import Finding, Fix, State


def steps(user: User) -> Iterator[Step]:
    mine = unresolved(findings_for(user)).filter(Q(owner=user) | Q(owner=None) if user.is_researcher else Q(owner=user))
    if worst := mine.select_related("environment").order_by("-severity", "pk").first():
        yield Step(
            f"{count(mine.count(), 'finding')} to see through",
            f"The most severe is finding {worst.number} of {worst.environment}. {_next(worst)}",
            "Open the finding",
            reverse("finding", args=[worst.public_id]),
        )


def _next(finding: Finding) -> str:
    if finding.owner_id is None:
        return "It has no owner yet."
    if finding.fix == Fix.GRADER and finding.is_in_grader:
        return "Run the repaired grader on its regression set, and send the scores back."
    return "A new audit must verify the fix." if finding.state == State.FIXED else "It waits for a fix."
