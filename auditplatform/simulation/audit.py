"""A whole audit, from import to estimate, in the current database."""

import random
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from django.core.exceptions import ValidationError

from accounts.models import User
from auditplatform.simulation.people import found_lab
from auditplatform.simulation.reviewers import SENIOR
from auditplatform.simulation.team import ROUNDS_PER_SWEEP, Team, hire_team
from auditplatform.simulation.truth import truths_of
from findings.results import effort_of, result_of
from findings.rollback.actions import NO_STEPS, planned_windows, start_search
from findings.rollback.advice import advice_for
from findings.rollback.sweep import sweep as rollback_sweep
from findings.runs.overview import Overview
from reviews.actions.audits import start_audit
from reviews.models import Assignment, Case, Pause
from rollouts.actions import import_path
from rollouts.models import RunPart
from rollouts.monitoring.scanning import scan_part

CANARIES_OF_EACH_KIND = 30

Progress = Callable[[int, int], object]


def simulate_audit(
    *,
    path: Path,
    violations: Mapping[str, bool],
    profiles: Sequence[str],
    items: int,
    seed: int,
    rollback: bool = False,
    on_progress: Progress = lambda settled, total: None,
) -> dict[str, Any]:
    rng = random.Random(seed)
    lab, environment, clause = found_lab("Simulation")
    imported = import_path(actor=lab, environment=environment, run_name="simulation", path=path)
    part = imported.part
    if not part.rollouts.exists():
        causes = "".join(f" {problem['file']}: {problem['message']}" for problem in imported.problems[:3])
        raise ValidationError(f"No rollout could be read from {path}.{causes}")

    scan_part(part)
    truths = truths_of(part, violations, clause, rng)
    team = hire_team(admin=lab, researcher=lab, environment=environment, truths=truths, profiles=profiles, rng=rng)
    # A canary settles its own item, so in a small run most rollouts must be left to the auditors.
    team.confirm_canaries(min(CANARIES_OF_EACH_KIND, len(truths) // 6))
    audit = start_audit(actor=lab, part=part, size=items, seed=seed)
    cases = Case.objects.filter(items__audit=audit)
    total = cases.count()

    while _work(team):
        on_progress(cases.filter(state=Case.State.SETTLED).count(), total)

    result, effort = result_of(audit), effort_of(audit)
    summary = {
        "simulated": True,
        "items": total,
        "settled": result.progress["settled"],
        "reviews": effort["reviews"],
        "canary_reviews": Assignment.objects.filter(canary__isnull=False, state=Assignment.State.DONE).count(),
        "senior_reviews": team.senior.assignments.filter(state=Assignment.State.DONE).count(),
        "escalated": cases.filter(escalations__isnull=False).distinct().count(),
        "estimate": asdict(result.overall.violating),
        "windows": [
            {"first_step": one.window[0], "last_step": one.window[1], **asdict(one.violating)}
            for one in result.windows
            if one.window
        ],
        "warning": Overview.of(part, audit.split).warning,
        "problems": imported.problems,
    }
    if rollback:
        summary |= _rollback(lab, part, team, seed, on_progress)
    paused = Pause.objects.filter(lifted_at=None).select_related("auditor").order_by("pk")
    return summary | {"paused": [team.auditors[pause.auditor] for pause in paused]}


def _work(team: Team) -> bool:
    """The senior reviews first-hand only when no auditor can: when all are paused, say."""
    return bool(team.work_a_round() + team.decide_escalations()) or team.review(team.senior, SENIOR)


def _rollback(lab: User, part: RunPart, team: Team, seed: int, on_progress: Progress) -> dict[str, Any]:
    if not planned_windows(part):
        return {
            "rollback_step": None,
            "rollback": {"standing": "no_steps", "headline": "No advice", "detail": NO_STEPS},
        }
    verdicts = Assignment.objects.filter(canary=None, state=Assignment.State.DONE)
    before = verdicts.count()
    items = start_search(actor=lab, part=part, seed=seed).audit.items
    idle_rounds = 0
    # The sweep after an idle round may start the next wave, so it takes a second one to be done.
    while idle_rounds < 2:
        idle_rounds = 0 if _work(team) else idle_rounds + 1
        if idle_rounds or team.rounds % ROUNDS_PER_SWEEP == 0:
            rollback_sweep()
            on_progress(items.filter(case__state=Case.State.SETTLED).count(), items.count())
    advice = advice_for(part)
    assert advice
    effort = {"items": items.count(), "reviews": verdicts.count() - before}
    return {"rollback_step": advice.rollback_step, "rollback": advice.as_data() | effort}
