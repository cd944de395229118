from uuid import UUID

from django.contrib import messages
from django.forms import model_to_dict
from django.http import HttpResponse
from django.shortcuts import redirect, render

from accounts.access import require
from accounts.http import Request
from accounts.paging import requested_page
from accounts.refusals import refusals_on
from findings.gates import actions
from findings.gates.access import current_policies, halted_for, policies_in_force, waiting_gates
from findings.gates.forms import OverrideForm, PolicyForm
from findings.gates.halts import is_halted
from findings.gates.models import Gate, GatePolicy, Halt, Watch
from findings.runs.access import access_part
from reviews.access import active_auditor_grants
from reviews.models import Mode
from scopes.access import access_environment
from scopes.models import Role

PAGE_SIZE = 25


def policy_page(request: Request, public_id: UUID) -> HttpResponse:
    environment = access_environment(request.user, public_id, Role.LEAD)
    policy = current_policies().filter(environment=environment).select_related("set_by").first()
    initial = model_to_dict(policy, actions.SETTINGS) if policy else None
    form = PolicyForm(request.POST if request.method == "POST" else None, initial=initial)
    if request.user.is_researcher and form.is_valid():
        with refusals_on(form):
            actions.set_policy(actor=request.user, environment=environment, **form.cleaned_data)
            messages.success(request, "Saved. It applies from each run's next boundary.")
            return redirect("gate-policy", public_id)
    halted = halted_for(request.user).filter(part__environment=environment).select_related("part__run")
    context = {
        "environment": environment,
        "policy": policy,
        "is_halted": Halt.objects.filter(environment=environment).exists(),
        "form": form,
        "halted": halted.order_by("-asked_at"),
        "unstaffed": policy and policy.hold != GatePolicy.Hold.NEVER and _is_unstaffed(policy),
        "address": request.build_absolute_uri("/").rstrip("/"),
    }
    return render(request, "findings/gates/policy.html", context)


def run_gates(request: Request, public_id: UUID) -> HttpResponse:
    return _gates_page(request, public_id, overriding=False)


def override(request: Request, public_id: UUID) -> HttpResponse:
    require(request.user.is_researcher)
    return _gates_page(request, public_id, overriding=request.method == "POST")


def _gates_page(request: Request, public_id: UUID, overriding: bool) -> HttpResponse:
    part = access_part(request.user, public_id)
    seen = actions.standing_of(part)
    watch = Watch.objects.filter(part=part).first() or Watch(part=part)
    waiting = list(waiting_gates().filter(part=part).select_related("policy", "audit"))
    halted = is_halted(part)
    form = OverrideForm(request.POST if overriding else None, watch=watch, held=bool(waiting), halted=halted)
    if form.is_valid():
        with refusals_on(form):
            actions.override(actor=request.user, part=part, seen=request.POST.get("seen", ""), **form.cleaned_data)
            messages.success(request, "Your override is recorded. The trainer gets the new answer when it next asks.")
            return redirect("run-gates", public_id)
    gates = part.gates.select_related("policy", "audit").order_by("-step")
    elsewhere = halted_for(request.user).filter(part__run=part.run_id).exclude(part=part)
    context = {
        "part": part,
        "watch": watch,
        "is_halted": halted,
        "policy": policies_in_force().filter(environment=part.environment).first(),
        "waiting": waiting,
        "unstaffed": any(gate.decided < gate.sent and _is_unstaffed(gate.policy) for gate in waiting),
        "stopper": gates.filter(state=Gate.State.STOPPED).first(),
        "elsewhere": elsewhere.select_related("part__environment"),
        "page": requested_page(request, gates, PAGE_SIZE),
        "overrides": part.gate_overrides.select_related("author").order_by("-pk"),
        "form": form,
        "seen": seen,
    }
    return render(request, "findings/gates/run.html", context)


def _is_unstaffed(policy: GatePolicy) -> bool:
    return policy.mode != Mode.OWN and not active_auditor_grants().filter(environment=policy.environment_id).exists()
