"""Steering an audit. Its plan and its result are pages of `findings`."""

from uuid import UUID

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import HttpResponse, HttpResponseNotAllowed
from django.shortcuts import get_object_or_404, redirect

from accounts.access import require
from accounts.http import Request
from reviews.access import audits_for
from reviews.actions import audits
from rollouts.access import run_parts_for
from rollouts.models import RunPart


def review_now(request: Request, public_id: UUID) -> HttpResponse:
    part = researched_part(request, public_id)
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


def researched_part(request: Request, public_id: UUID) -> RunPart:
    require(request.user.is_researcher)
    return get_object_or_404(run_parts_for(request.user).select_related("run", "environment"), public_id=public_id)
