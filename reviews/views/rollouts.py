"""Browsing a run, for researchers and the lead auditor. These pages live here because they show each rollout's case."""

from typing import Any
from uuid import UUID

from django.contrib import messages
from django.db.models import F, Func, Q, QuerySet
from django.http import HttpResponse, HttpResponseNotAllowed
from django.shortcuts import get_object_or_404, redirect, render

from accounts.access import require
from accounts.http import Request
from accounts.refusals import refusals_as_messages
from reviews.access import flaw_reports_for, working_grants
from reviews.actions import picking
from reviews.models import Case
from reviews.pages import listed, opinions_on, score_of
from rollouts import browse
from rollouts.access import rollouts_for, run_parts_for
from rollouts.guides.lookup import view_rollout
from rollouts.models import Rollout
from rollouts.monitoring.models import Flag
from rollouts.monitoring.roster import monitors_of
from rollouts.monitoring.totals import shown
from rollouts.viewer.text import Mark

PAGE_SIZE = 50
SIBLINGS_SHOWN = 32


def browse_run(request: Request, public_id: UUID) -> HttpResponse:
    part = get_object_or_404(run_parts_for(request.user).select_related("run", "environment"), public_id=public_id)
    form = browse.FilterForm(request.GET, monitors_of(part.environment))
    recent = part.rollouts.filter(pk__in=part.rollouts.order_by("-pk").values("pk")[:2000])
    tools = recent.annotate(tool=Func(F("tools"), function="unnest")).values_list("tool", flat=True).distinct()
    context: dict[str, Any] = {"part": part, "form": form, "tools": sorted(tools[:200])}
    if form.is_valid():
        page = browse.page_of(_for_lists(part.rollouts.all()), form.cleaned_data, PAGE_SIZE)
        context |= {"page": page, "rows": listed(page.rollouts)}
        if not form.cleaned_data["text"]:
            context["count"] = browse.narrowed(part.rollouts.all(), form.cleaned_data).count()
    return render(request, "reviews/browse.html", context)


def rollout(request: Request, public_id: UUID) -> HttpResponse:
    current = _access_rollout(request, public_id)
    transcript = current.transcript()
    case = Case.objects.filter(rollout=current).select_related("decision__scope").first()
    group = browse.group_of(current)
    flags = list(current.flags.select_related("monitor").order_by("monitor"))
    context = {
        "rollout": current,
        "part": current.part,
        "transcript": view_rollout(current, transcript, list({_mark(flag) for flag in flags if flag.where})),
        "flags": shown(current.part.environment, flags),
        "failures": current.looks.filter(monitor__enabled=True).exclude(failure="").select_related("monitor"),
        "score": score_of(current, current.part.environment, transcript),
        "case": case,
        "opinions": opinions_on(case) if case else [],
        "escalation": case and case.escalations.filter(closed_at=None).first(),
        "is_canary": case and case.canaries.filter(retired_at=None).exists(),
        "flaw_reports": flaw_reports_for(request.user)
        .filter(Q(rollout=current) | Q(ranked_above=current))
        .select_related("assignment__auditor", "decider", "rollout", "ranked_above", "withdrawal", "acknowledgement"),
        "group_size": group.count(),
        "group": listed(_for_lists(group).order_by(F("advantage").desc(nulls_last=True), "pk")[:SIBLINGS_SHOWN], 70),
    }
    return render(request, "reviews/rollout.html", context)


def beside(request: Request, public_id: UUID, other_id: UUID) -> HttpResponse:
    first = _access_rollout(request, public_id)
    second = get_object_or_404(browse.group_of(first), public_id=other_id)
    context = {
        "part": first.part,
        "first": first,
        "sides": [(first, view_rollout(first)), (second, view_rollout(second, name="other"))],
    }
    return render(request, "reviews/beside.html", context)


def send_to_review(request: Request, public_id: UUID) -> HttpResponse:
    require(request.user.is_researcher)
    current = _access_rollout(request, public_id)
    if request.method != "POST":
        return HttpResponseNotAllowed(["POST"])
    with refusals_as_messages(request):
        case = picking.send_to_review(actor=request.user, rollout=current)
        if working_grants().filter(environment=case.environment_id).exists():
            messages.success(request, "It is at the front of the auditors' line. Picking it changes no estimate.")
        else:
            messages.warning(request, "It is waiting for review, but nobody is assigned to this environment yet.")
    return redirect("rollout", public_id)


def _access_rollout(request: Request, public_id: UUID) -> Rollout:
    visible = rollouts_for(request.user).select_related("part__run", "part__environment")
    return get_object_or_404(visible, public_id=public_id)


def _mark(flag: Flag) -> Mark:
    address, start, end = flag.where.split(":")
    return Mark(address, int(start), int(end), "Flagged")


def _for_lists(rollouts: QuerySet[Rollout]) -> QuerySet[Rollout]:
    return rollouts.select_related("case__decision")
