"""Steering an audit. Its plan and its result are pages of `findings`."""

from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse, HttpResponseNotAllowed
from django.shortcuts import get_object_or_404, redirect

from accounts.access import require
from accounts.http import Request
from accounts.refusals import refusals_as_messages
from reviews.access import audits_for
from reviews.actions import audits
from reviews.models import Audit
from rollouts.access import run_parts_for
from rollouts.models import RunPart


def review_now(request: Request, public_id: UUID) -> HttpResponse:
    part = researched_part(request, public_id)
    if request.method != "POST":
        return HttpResponseNotAllowed(["POST"])
    with refusals_as_messages(request):
        audits.review_now(actor=request.user, part=part)
        return redirect("next-review")
    return redirect("run", public_id)


def take_up(request: Request, public_id: UUID) -> HttpResponse:
    audit = _researched_audit(request, public_id)
    if request.method != "POST":
        return HttpResponseNotAllowed(["POST"])
    audits.take_up_audit(actor=request.user, audit=audit)
    return redirect("next-review")


def stop(request: Request, public_id: UUID) -> HttpResponse:
    audit = _researched_audit(request, public_id)
    if request.method != "POST":
        return HttpResponseNotAllowed(["POST"])
    audits.stop_audit(actor=request.user, audit=audit)
    messages.success(request, "The audit is stopped. Items that were already opened will be finished.")
    return redirect("audit", public_id)


def extend(request: Request, public_id: UUID) -> HttpResponse:
    audit = _researched_audit(request, public_id)
    if request.method != "POST":
        return HttpResponseNotAllowed(["POST"])
    with refusals_as_messages(request):
        added = audits.sample_arrivals(actor=request.user, audit=audit)
        messages.success(request, f"{added:,} of the later rollouts were added to the sample.")
    return redirect("audit", public_id)


def researched_part(request: Request, public_id: UUID) -> RunPart:
    require(request.user.is_researcher)
    return get_object_or_404(run_parts_for(request.user).select_related("run", "environment"), public_id=public_id)


def _researched_audit(request: Request, public_id: UUID) -> Audit:
    require(request.user.is_researcher)
    return get_object_or_404(audits_for(request.user), public_id=public_id)
