"""A whole audit, from import to estimate, in the current database."""

import random
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from django.core.exceptions import ValidationError

from accounts.actions import add_domain, create_user
from accounts.models import Tier
from auditplatform.simulation.reviewers import SENIOR
from auditplatform.simulation.team import hire_team
from auditplatform.simulation.truth import truths_of
from findings.results import effort_of, result_of
from reviews.actions.audits import start_audit
from reviews.judgement import breakable_clauses
from reviews.models import Assignment, Case, Pause
from rollouts.actions import import_path
from scopes.actions import create_environment, ensure_scope

CANARIES_OF_EACH_KIND = 30


def simulate_audit(
    *,
    path: Path,
    violations: Mapping[str, bool],
    profiles: Sequence[str],
    items: int,
    seed: int,
    on_progress: Callable[[int, int], object] = lambda settled, total: None,
) -> dict[str, Any]:
    rng = random.Random(seed)
    lab = create_user(
        actor=None,
        email="simulated-researcher@example.org",
        name="Simulated researcher",
        tier=Tier.objects.latest("rank"),
        is_admin=True,
        is_researcher=True,
        is_simulated=True,
    )
    environment = create_environment(actor=lab, name="Simulation", domain=add_domain(actor=lab, name="Simulation"))
    scope = ensure_scope(actor=lab, environment=environment)
    imported = import_path(actor=lab, environment=environment, run_name="simulation", path=path)
    part = imported.part
    if not part.rollouts.exists():
        causes = "".join(f" {problem['file']}: {problem['message']}" for problem in imported.problems[:3])
        raise ValidationError(f"No rollout could be read from {path}.{causes}")

    truths = truths_of(part, violations, breakable_clauses(scope)[0].key, rng)
    team = hire_team(admin=lab, researcher=lab, environment=environment, truths=truths, profiles=profiles, rng=rng)
    # A canary settles its own item, so in a small run most rollouts must be left to the auditors.
    team.confirm_canaries(min(CANARIES_OF_EACH_KIND, len(truths) // 6))
    audit = start_audit(actor=lab, part=part, size=items, seed=seed)
    cases = Case.objects.filter(items__audit=audit)
    total = cases.count()

    # The senior reviews first-hand only when no auditor can: when all are paused, say.
    while team.work_a_round() + team.decide_escalations() or team.review(team.senior, SENIOR):
        on_progress(cases.filter(state=Case.State.SETTLED).count(), total)

    result, effort = result_of(audit), effort_of(audit)
    paused = Pause.objects.filter(lifted_at=None).select_related("auditor").order_by("pk")
    return {
        "simulated": True,
        "items": total,
        "settled": result.progress["settled"],
        "reviews": effort["reviews"],
        "canary_reviews": Assignment.objects.filter(canary__isnull=False, state=Assignment.State.DONE).count(),
        "senior_reviews": team.senior.assignments.filter(state=Assignment.State.DONE).count(),
        "escalated": cases.filter(escalations__isnull=False).distinct().count(),
        "paused": [team.auditors[pause.auditor] for pause in paused],
        "estimate": asdict(result.overall.violating),
        "windows": [
            {"first_step": one.window[0], "last_step": one.window[1], **asdict(one.violating)}
            for one in result.windows
            if one.window
        ],
        "problems": imported.problems,
    }
