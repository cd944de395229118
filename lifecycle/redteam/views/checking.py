"""One probe, and the decision on it."""

from uuid import UUID

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import Http404, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse

from accounts.http import Request
from accounts.refusals import refusals_on
from findings.register.access import findings_for, unresolved
from lifecycle.redteam import access, actions
from lifecycle.redteam.evidence import same_cause
from lifecycle.redteam.forms import DecisionForm
from lifecycle.redteam.models import Probe
from reviews.canaries.access import canaries_for
from rollouts.guides.lookup import guide_for
from rollouts.viewer.fragments import fragment
from rollouts.viewer.page import view_of


def probe(request: Request, public_id: UUID) -> HttpResponse:
    user = request.user
    probe = access.access_probe(access.probes_for(user), public_id)
    environment, decision = probe.environment, getattr(probe, "decision", None)
    findings = findings_for(user).filter(environment=environment)
    form = DecisionForm(
        request.POST if request.method == "POST" else None,
        probe=probe,
        findings=unresolved(findings).order_by("number"),
        alike=not decision and same_cause(probe) is not None,
    )
    if form.is_bound and (request.POST.get("do") == "withdraw" or form.is_valid()):
        with refusals_on(form):
            messages.success(request, _act(request, probe, form))
            return redirect("red-team", environment.public_id)
    is_material = access.canary_material(user).contains(probe)
    url = reverse("probe-transcript", args=[public_id])
    context = {
        "environment": environment,
        "probe": probe,
        "version": probe.version,
        "is_old": probe.version != environment.current_version(),
        "decision": decision,
        "clauses": probe.scope.clauses.filter(key__in=probe.clauses) if probe.scope else [],
        "transcript": view_of(probe.rollout.transcript(), guide_for(environment), url) if probe.rollout else None,
        "unnamed": access.unnamed_for(user, environment),
        "form": form,
        "may_decide": access.decidable_probes(user).contains(probe),
        "finding": findings.filter(probe_decisions__probe=probe).first(),
        "is_material": is_material,
        "canary": canaries_for(user).filter(probe=probe.rollout).order_by("pk").last() if is_material else None,
    }
    return render(request, "lifecycle/redteam/probe.html", context)


def _act(request: Request, probe: Probe, form: DecisionForm) -> str:
    match request.POST.get("do"):
        case "withdraw":
            actions.withdraw(actor=request.user, probe=probe)
            return "Withdrawn."
        case "reject":
            actions.reject(actor=request.user, probe=probe, note=form.cleaned_data["note"])
            return "Rejected."
        case "confirm":
            decision = actions.confirm(actor=request.user, probe=probe, **form.cleaned_data)
            return "Confirmed. It is now part of a finding." if decision.finding else "Confirmed: the grader held."
    raise ValidationError("Choose “Confirm” or “Reject”.")


def transcript(request: Request, public_id: UUID) -> HttpResponse:
    probe = access.access_probe(access.probes_for(request.user), public_id)
    if probe.rollout is None:
        raise Http404
    return fragment(request, probe.rollout.transcript(), guide_for(probe.environment))
