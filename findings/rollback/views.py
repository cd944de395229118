from typing import Any
from uuid import UUID

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.forms import Form
from django.http import HttpResponse, HttpResponseNotAllowed
from django.shortcuts import redirect, render

from accounts.http import Request
from accounts.models import User
from findings.methods import rollback as method
from findings.results import effort_of
from findings.rollback import actions
from findings.rollback.advice import advice_for
from findings.rollback.forms import SearchForm
from findings.rollback.whole_run import run_advice_for
from findings.runs.access import access_part
from reviews.access import active_auditor_grants
from reviews.actions.audits import stop_audit
from reviews.methods.consensus import EXPECTED_REVIEWS
from reviews.models import Mode
from reviews.views.audits import researched_part
from rollouts.access import run_parts_for
from rollouts.lineage import actions as lineage
from rollouts.lineage.access import correctable_runs, runs_for
from rollouts.lineage.forms import CheckpointsForm, ParentForm
from rollouts.lineage.models import Descent
from rollouts.models import RunPart


def rollback_page(request: Request, public_id: UUID) -> HttpResponse:
    part = access_part(request.user, public_id)
    if request.method != "POST":
        return _show(request, part)
    if not request.user.is_researcher:
        return HttpResponseNotAllowed(["GET"])
    form = SearchForm(request.POST)
    if form.is_valid():
        try:
            actions.start_search(actor=request.user, part=part, mode=form.cleaned_data["mode"])
            return redirect("run-rollback", public_id)
        except ValidationError as error:
            messages.error(request, error.messages[0])
    return _show(request, part, search_form=form)


def stop_search(request: Request, public_id: UUID) -> HttpResponse:
    part = researched_part(request, public_id)
    if request.method == "POST" and (advice := advice_for(part)) and not advice.is_finished:
        stop_audit(actor=request.user, audit=advice.search.audit)
    return redirect("run-rollback", public_id)


def checkpoints(request: Request, public_id: UUID) -> HttpResponse:
    part = researched_part(request, public_id)
    if request.method != "POST":
        return redirect("run-rollback", public_id)
    if (step := request.POST.get("remove", "")).isdecimal() and len(step) < 20:
        lineage.remove_checkpoint(actor=request.user, run=part.run, step=int(step))
        messages.success(request, "The checkpoint is removed.")
        return redirect("run-rollback", public_id)
    form = CheckpointsForm(request.POST)
    if not form.is_valid():
        return _show(request, part, checkpoints_form=form)
    lineage.record_checkpoints(actor=request.user, run=part.run, names=form.cleaned_data["checkpoints"])
    messages.success(request, "The checkpoints are recorded.")
    return redirect("run-rollback", public_id)


def parent(request: Request, public_id: UUID) -> HttpResponse:
    part = researched_part(request, public_id)
    if request.method != "POST":
        return redirect("run-rollback", public_id)
    if "remove" in request.POST:
        lineage.remove_parent(actor=request.user, run=part.run)
        messages.success(request, "This run has no parent now.")
        return redirect("run-rollback", public_id)
    form = _parent_form(request.user, part, request.POST)
    if form.is_valid():
        try:
            lineage.record_parent(actor=request.user, run=part.run, replace=True, **form.cleaned_data)
            messages.success(request, "The parent is recorded.")
            return redirect("run-rollback", public_id)
        except ValidationError as error:
            form.add_error("parent", error)
    return _show(request, part, parent_form=form)


def _parent_form(user: User, part: RunPart, data: Any = None, initial: dict[str, Any] | None = None) -> ParentForm:
    return ParentForm(data, initial=initial, runs=runs_for(user).exclude(pk=part.run_id))


def _show(request: Request, part: RunPart, **bound: Form) -> HttpResponse:
    context = {
        "part": part,
        "tab": "rollback",
        **_search_context(request.user, part),
        **_lineage_context(request.user, part),
        "whole": run_advice_for(request.user, part.run),
        **bound,
    }
    return render(request, "findings/rollback/page.html", context)


def _search_context(user: User, part: RunPart) -> dict[str, Any]:
    planned, advice = actions.planned_windows(part), advice_for(part)
    if advice and not (advice.is_finished and advice.search.is_finished):
        advice = actions.advance_search(advice.search)  # So that a search goes on with no worker.
    auditors = active_auditor_grants().filter(environment=part.environment_id).values("user").distinct().count()
    context: dict[str, Any] = {"advice": advice, "planned": planned, "no_steps": actions.NO_STEPS, "auditors": auditors}
    if advice:
        audit = advice.search.audit
        context |= {
            "effort": effort_of(audit),
            "is_behind": not actions.is_current(advice, planned),
            "is_mine": audit.mode == Mode.OWN and user.is_researcher,
        }
    if planned and user.is_researcher and (advice is None or actions.may_search_again(advice, planned)):
        rollouts, step_back = method.expected_rollouts([window.population for window in planned])
        mode = Mode.PANEL if auditors > 1 else Mode.SINGLE if auditors else Mode.OWN
        context |= {
            "search_form": SearchForm(initial={"mode": mode.value}),
            "expected": {
                "rollouts": rollouts,
                "reviews": round(rollouts * EXPECTED_REVIEWS, -1 if rollouts > 40 else None),
                "step_back": step_back,
            },
            "is_assumed": all(window.checkpoint is None for window in planned[1:]),
        }
    return context


def _lineage_context(user: User, part: RunPart) -> dict[str, Any]:
    visible = run_parts_for(user).select_related("run")

    def pages_of(runs: list[int]) -> dict[int, RunPart]:
        """In this environment where it can be."""
        found = sorted(visible.filter(run__in=runs), key=lambda one: one.environment_id == part.environment_id)
        return {one.run_id: one for one in found}

    descent = Descent.objects.filter(run=part.run_id).first()
    parent = descent and pages_of([descent.parent_id]).get(descent.parent_id)
    offshoots = list(Descent.objects.filter(parent=part.run_id).order_by("step", "pk"))
    children = pages_of([one.run_id for one in offshoots])
    initial = descent and parent and {"kind": descent.kind, "step": descent.step, "parent": parent.run.public_id}
    return {
        "checkpoints": list(part.run.checkpoints.all()),
        "checkpoints_form": CheckpointsForm(),
        "may_correct": correctable_runs(user).filter(pk=part.run_id).exists(),
        "descent": descent if parent or user.is_researcher else None,
        "parent": parent,
        "may_set_parent": lineage.may_change_parent(user, descent) if descent else user.is_researcher,
        "parent_form": _parent_form(user, part, initial=initial or None),
        "children": [(one, children[one.run_id]) for one in offshoots if one.run_id in children],
    }
