from collections.abc import Iterator

from django.urls import reverse

from accounts.models import User
from auditplatform.steps.step import Step
from rollouts.access import run_parts_for


def steps(user: User) -> Iterator[Step]:
    if not user.is_researcher:
        return
    parts = run_parts_for(user).filter(step_summaries__isnull=False)
    if not parts.exists():
        detail = "Upload the files that your trainer or evaluation tool wrote. You can judge the first one right away."
        yield Step("Import your first run", detail, "Import rollouts", reverse("upload"))
    elif part := parts.filter(audits=None).select_related("run").last():
        detail = "Nobody has audited it, so nothing is known of what it taught."
        yield Step(f"Audit {part.run}", detail, "Open the run", reverse("run", args=[part.public_id]))
