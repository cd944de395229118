from collections.abc import Iterator

from django.db.models import Count, Q
from django.urls import reverse

from accounts.models import User
from auditplatform.steps.step import Step, count
from findings.register.access import findings_for, unresolved
from findings.register.causes import ungathered_violations
from findings.register.models import Finding, State
from scopes.access import environments_for
from scopes.models import CLEARED_STAGES, Role


def steps(user: User) -> Iterator[Step]:
    mine = unresolved(findings_for(user)).filter(Q(owner=user) | Q(owner=None) if user.is_researcher else Q(owner=user))
    if worst := mine.select_related("environment").order_by("-severity", "pk").first():
        yield Step(
            f"{count(mine.count(), 'finding')} to see through",
            f"The most severe is finding {worst.number} of {worst.environment}. {_next(worst)}",
            "Open the finding",
            reverse("finding", args=[worst.public_id]),
        )
    cleared = environments_for(user, Role.LEAD).filter(stage__in=CLEARED_STAGES)
    by_environment = (
        ungathered_violations().filter(environment__in=cleared).values("environment__public_id", "environment__name")
    )
    if most := by_environment.annotate(total=Count("pk")).order_by("-total", "environment__name").first():
        yield Step(
            f"{most['environment__name']} has {count(most['total'], 'confirmed violation')} in no finding",
            "It is still cleared for training, and its designer sees them only once they are gathered.",
            "Gather them",
            reverse("findings", args=[most["environment__public_id"]]),
        )


def _next(finding: Finding) -> str:
    if finding.owner_id is None:
        return "It has no owner yet."
    if not finding.why_scores_cannot_verify:
        return "Run the repaired grader on its regression set, and send the scores back."
    return "A new audit must verify the fix." if finding.state == State.FIXED else "It waits for a fix."
