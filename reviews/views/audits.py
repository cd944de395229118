"""Starting and steering an audit. Its result is a page of `findings`."""

from typing import Any
from uuid import UUID

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import HttpResponse, HttpResponseNotAllowed
from django.shortcuts import get_object_or_404, redirect, render

from accounts.access import require
from accounts.http import Request
from accounts.models import User
from reviews.access import active_auditor_grants, audits_for, working_grants
from reviews.actions import audits
from reviews.forms import AuditForm
from reviews.hours.forecast import forecast
from reviews.methods.consensus import EXPECTED_REVIEWS
from reviews.models import Canary, Case, Mode, Stratum
from rollouts.access import run_parts_for
from rollouts.models import RunPart
from rollouts.quality import warnings_for
from scopes.models import SENIOR_ROLES

DEFAULT_SIZE = 200


def new_audit(request: Request, public_id: UUID) -> HttpResponse:
    part = _researched_part(request, public_id)
    splits = audits.splits_of(part)
    if not splits:
        messages.warning(request, "This run has no rollouts to sample yet. Import some first.")
        return redirect("run", public_id)
    defaults = {"size": DEFAULT_SIZE, "seed": audits.random_seed(), "mode": Mode.PANEL.value, "split": splits[0]}
    form = AuditForm(request.POST if request.method == "POST" else defaults | request.GET.dict(), splits=splits)
    context: dict[str, Any] = {"part": part, "form": form}
    if form.is_valid():
        if "start" in request.POST and not request.htmx:
            audit = audits.start_audit(actor=request.user, part=part, **form.cleaned_data)
            if audit.mode == Mode.OWN:
                audits.take_up_audit(actor=request.user, audit=audit)
            return redirect("audit", audit.public_id)
        context |= _preview(request.user, part, **form.cleaned_data)
    return render(request, "reviews/new_audit.html#plan" if request.htmx else "reviews/new_audit.html", context)


def review_now(request: Request, public_id: UUID) -> HttpResponse:
    part = _researched_part(request, public_id)
    if request.method != "POST":
        return HttpResponseNotAllowed(["POST"])
    try:
        audits.review_now(actor=request.user, part=part)
    except ValidationError as error:
        messages.error(request, error.messages[0])
        return redirect("run", public_id)
    return redirect("next-review")


def steer(request: Request, public_id: UUID, action: str) -> HttpResponse:
    require(request.user.is_researcher)
    audit = get_object_or_404(audits_for(request.user), public_id=public_id)
    if request.method != "POST":
        return HttpResponseNotAllowed(["POST"])
    if action == "take-up":
        audits.take_up_audit(actor=request.user, audit=audit)
        return redirect("next-review")
    if action == "stop":
        audits.stop_audit(actor=request.user, audit=audit)
        messages.success(request, "The audit is stopped. Items that were already opened will be finished.")
    else:
        try:
            added = audits.sample_arrivals(actor=request.user, audit=audit)
            messages.success(request, f"{added:,} of the later rollouts were added to the sample.")
        except ValidationError as error:
            messages.error(request, error.messages[0])
    return redirect("audit", public_id)


def _researched_part(request: Request, public_id: UUID) -> RunPart:
    require(request.user.is_researcher)
    return get_object_or_404(run_parts_for(request.user).select_related("run", "environment"), public_id=public_id)


def _preview(user: User, part: RunPart, *, size: int, seed: int, mode: int, split: str) -> dict[str, Any]:
    plan = audits.plan_audit(part=part, split=split, size=size, seed=seed)
    sampled = plan.sampled_ids()
    settled = set(Case.objects.filter(rollout__in=sampled, state=Case.State.SETTLED).values_list("rollout", flat=True))
    to_review = [pk for pk in sampled if pk not in settled]
    environment = part.environment
    return {
        "strata": [
            {
                "window": stratum.window,
                "band": Stratum.Band(stratum.band).label,
                "flag": Stratum.Flag(stratum.flag).label,
                "population": len(stratum.members),
                "take": stratum.take,
            }
            for stratum in plan.strata
        ],
        "monitored": any(stratum.flag != Stratum.Flag.UNMONITORED for stratum in plan.strata),
        "population": sum(len(stratum.members) for stratum in plan.strata),
        "sampled": len(sampled),
        "settled": len(settled),
        "forecast": to_review and forecast(researcher=user, environment=environment, rollout_ids=to_review, mode=mode),
        "reviews": round(len(to_review) * (EXPECTED_REVIEWS if mode == Mode.PANEL else 1)),
        "panel": mode == Mode.PANEL,
        "own": mode == Mode.OWN,
        "warnings": warnings_for(part),
        "scope": environment.current_scope(),
        "auditors": active_auditor_grants().filter(environment=environment).values("user").distinct().count(),
        "has_senior": working_grants().filter(environment=environment, role__in=SENIOR_ROLES).exists(),
        "canaries": Canary.objects.filter(case__environment=environment, retired_at=None).count(),
    }
