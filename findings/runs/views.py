"""An environment's and a run's front pages. They live here because they read everything below."""

from uuid import UUID

from django.db.models import Count, Q
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render

from accounts.http import Request
from findings.charts import reward_chart
from findings.curves import RewardCurve
from findings.progress import with_progress
from reviews.access import audits_for, working_grants
from reviews.actions.audits import splits_of
from reviews.models import Canary
from rollouts.access import run_parts_for
from rollouts.quality import warnings_for
from rollouts.totals import with_totals
from scopes.access import environments_for
from scopes.models import SENIOR_ROLES, Role


def environment_page(request: Request, public_id: UUID) -> HttpResponse:
    environment = get_object_or_404(environments_for(request.user, Role.LEAD), public_id=public_id)
    context = {
        "environment": environment,
        "scope": environment.current_scope(),
        "parts": with_totals(run_parts_for(request.user).filter(environment=environment)),
        "audits": with_progress(audits_for(request.user).filter(part__environment=environment)),
        "team": working_grants()
        .filter(environment=environment)
        .aggregate(
            auditors=Count("user", distinct=True, filter=Q(role=Role.AUDITOR)),
            seniors=Count("user", distinct=True, filter=Q(role__in=SENIOR_ROLES)),
        ),
        "canaries": Canary.objects.filter(case__environment=environment, retired_at=None).count(),
    }
    return render(request, "findings/environment.html", context)


def run_page(request: Request, public_id: UUID) -> HttpResponse:
    part = get_object_or_404(with_totals(run_parts_for(request.user)), public_id=public_id)
    split = next(iter(splits_of(part)), "")
    points = RewardCurve.of(part, split).points()
    context = {
        "part": part,
        "split": split,
        "warnings": warnings_for(part),
        "points": points,
        "chart": len(points) > 1 and reward_chart(points),
        "audits": with_progress(audits_for(request.user).filter(part=part)),
    }
    return render(request, "findings/run.html", context)
