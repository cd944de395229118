from collections.abc import Iterator

from django.urls import reverse

from accounts.models import User
from auditplatform.steps.step import Step, count
from findings.rollback.spread import inheritances_for, transfers_among
from rollouts.access import run_parts_for


def steps(user: User) -> Iterator[Step]:
    if not user.is_researcher:
        return
    parts = run_parts_for(user)
    if warned := [warning.run_id for warning in inheritances_for(user, parts)]:
        part = parts.filter(run=warned[-1]).select_related("run").earliest("pk")
        others = f" The same goes for {count(len(warned) - 1, 'other run')}." if len(warned) > 1 else ""
        yield Step(
            f"{part.run} may have inherited an exploit",
            f"It came from a run with a confirmed exploit, at a step that is not certified clean.{others}",
            "Open the run",
            reverse("run", args=[part.public_id]),
            urgent=True,
        )
    if transfers := transfers_among(parts):
        part, source = transfers[-1].part, transfers[-1].sources[0]
        yield Step(
            f"Sample {part.run} in {part.environment}",
            f"It has a confirmed exploit in {source.environment}, and exploits transfer.",
            "Plan an audit",
            reverse("new-audit", args=[part.public_id]),
        )
