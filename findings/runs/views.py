"""An environment's and a run's front pages. They live here because they read everything below."""

from typing import Any
from uuid import UUID

from django.db.models import Count, Q
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, render

from accounts.http import Request
from findings.audits.progress import with_progress
from findings.methods import signals
from findings.methods.rollback import TOLERANCE
from findings.runs.comparison import changes_between, ending_of, monitors_between
from findings.runs.figures import main_figure
from findings.runs.overview import Overview
from reviews.access import audits_for, working_grants
from reviews.actions.audits import splits_of
from reviews.models import Audit, Canary
from rollouts.access import run_parts_for
from rollouts.lineage.models import Descent
from rollouts.models import RunPart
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
    return render(request, "findings/runs/environment.html", context)


def run_page(request: Request, public_id: UUID) -> HttpResponse:
    part = get_object_or_404(with_totals(run_parts_for(request.user)), public_id=public_id)
    splits = splits_of(part)
    split = _chosen(request, splits)
    context = {
        "part": part,
        "split": split,
        "splits": splits,
        "warnings": warnings_for(part),
        "overview": Overview.of(part, split),
        "tolerance": TOLERANCE,
        "fewest_for_bend": signals.FEWEST_FOR_BEND,
        "fewest_for_level": signals.FEWEST_FOR_LEVEL,
        "audits": with_progress(audits_for(request.user).filter(part=part)),
    }
    return render(request, "findings/runs/page.html", context)


def compare_page(request: Request, public_id: UUID) -> HttpResponse:
    """Only within one environment, since a clause's key means something else in another."""
    parts = run_parts_for(request.user).select_related("run", "environment")
    part = get_object_or_404(parts, public_id=public_id)
    others = list(parts.filter(environment=part.environment_id).exclude(pk=part.pk).order_by("-pk"))
    if wanted := request.GET.get("with"):
        other = next((one for one in others if str(one.public_id) == wanted), None)
        if other is None:
            raise Http404
    else:
        other = _likeliest(part, others)
    context: dict[str, Any] = {"part": part, "others": others, "other": other}
    if other:
        theirs = splits_of(other)
        splits = [split for split in splits_of(part) if split in theirs]
        is_child = not wanted and Descent.objects.filter(run=other.run_id, parent=part.run_id).exists()
        pair = (part, other) if is_child else (other, part)
        # A training run can be set against an evaluation, too.
        before, after = (Overview.of(one, _chosen(request, splits or splits_of(one))) for one in pair)
        sides = [
            {
                "overview": one,
                "ending": ending_of(one),
                "figure": one.curves and main_figure(one.curves, one.sample.by_window() if one.sample else (), 500),
            }
            for one in (before, after)
        ]
        context |= {
            "before": before.part,
            "after": after.part,
            "splits": splits,
            "split": after.split,
            "sides": sides,
            "changes": changes_between(before, after),
            "monitors": monitors_between(before, after),
        }
    return render(request, "findings/runs/compare.html", context)


def _likeliest(part: RunPart, others: list[RunPart]) -> RunPart | None:
    """Its parent, a run that came from it, one that has an audit, or the one before it."""
    parents = set(Descent.objects.filter(run=part.run_id).values_list("parent", flat=True))
    children = set(Descent.objects.filter(parent=part.run_id).values_list("run", flat=True))
    audited = set(Audit.objects.filter(part__in=others, purpose=Audit.Purpose.ESTIMATE).values_list("part", flat=True))
    return max(
        others,
        key=lambda one: (one.run_id in parents, one.run_id in children, one.pk in audited, one.pk < part.pk),
        default=None,
    )


def _chosen(request: Request, splits: list[str]) -> str:
    return request.GET["split"] if request.GET.get("split") in splits else next(iter(splits), "")
