from collections.abc import Iterator

from django.urls import reverse

from accounts.models import User
from auditplatform.steps.step import Step
from scopes.access import live_grants
from scopes.models import Role


def steps(user: User) -> Iterator[Step]:
    for grant in (
        live_grants().filter(user=user, role__in=[Role.DESIGNER, Role.RED_TEAMER]).select_related("environment")
    ):
        environment = grant.environment
        if grant.role == Role.DESIGNER:
            detail = "Auditors judge every attempt against it, so each gap in it becomes a disagreement."
            url = reverse("edit-scope", args=[environment.public_id])
            yield Step(f"Keep the scope of {environment} sharp", detail, "Edit the scope", url)
        else:
            detail = (
                "Read its prompt, sandbox and grader beside the scope, and look for what would pass but should not."
            )
            url = reverse("environment-design", args=[environment.public_id])
            yield Step(f"Look for holes in {environment}", detail, "Read its design", url)
