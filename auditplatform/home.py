"""The home page: what is waiting for this person, in every role that they hold."""

from django.http import HttpResponse
from django.shortcuts import render

from accounts.http import Request
from auditplatform.steps import (
    bugs,
    building,
    calibration,
    canaries,
    changes,
    course,
    escalations,
    escapes,
    exposure,
    gates,
    hours,
    operations,
    portfolio,
    redteam,
    register,
    reports,
    reviewing,
    rollback,
    runs,
    stages,
    vetting,
)
from auditplatform.steps.step import Step
from findings.audits.progress import with_progress
from reviews.access import audits_for
from rollouts.access import run_parts_for
from rollouts.totals import with_totals
from scopes.access import live_grants, roles_of
from scopes.models import Role

# Most pressing first.
SUBJECTS = [
    escapes,
    operations,
    bugs,
    gates,
    rollback,
    reports,
    runs,
    escalations,
    vetting,
    course,
    calibration,
    canaries,
    reviewing,
    redteam,
    stages,
    changes,
    register,
    portfolio,
    exposure,
    building,
    hours,
]
STEPS_SHOWN = 4


def home(request: Request) -> HttpResponse:
    user = request.user
    roles = roles_of(user)
    sees_runs = user.is_researcher or Role.LEAD in roles
    steps = sorted((step for subject in SUBJECTS for step in subject.steps(user)), key=lambda step: not step.urgent)
    shown = _number_shown(steps)
    context = {
        "steps": steps[:shown],
        "folded": steps[shown:],
        "audits": with_progress(audits_for(user))[:8] if sees_runs else [],
        "parts": with_totals(run_parts_for(user)).order_by("run__is_synthetic", "-pk")[:6] if sees_runs else [],
        "grants": live_grants().filter(user=user).select_related("environment").order_by("environment__name"),
    }
    return render(request, "site/home.html", context)


def _number_shown(steps: list[Step]) -> int:
    """Nothing urgent is folded away, and neither is a single step, which takes no more room than its fold."""
    shown = max(STEPS_SHOWN, sum(step.urgent for step in steps))
    return shown if len(steps) > shown + 1 else len(steps)
