from typing import Any
from uuid import UUID

from django.contrib import messages
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from accounts.http import Request
from accounts.refusals import refusals_as_messages, refusals_on
from rollouts.access import run_parts_for
from rollouts.assistant.actions import endpoint_for
from rollouts.models import RunPart
from rollouts.monitoring import actions, patterns, roster, scanning, totals
from rollouts.monitoring.access import monitors_to_change
from rollouts.monitoring.forms import LanguageModelForm, MonitorForm, PatternForm, SearchForm
from rollouts.monitoring.models import Flag, Look, Monitor
from rollouts.monitors.registry import BUILT_IN
from rollouts.viewer.text import marked
from scopes.access import access_environment
from scopes.models import Environment, Role

PAGE_SIZE = 20
RUNS_SHOWN = 10
FAILURES_SHOWN = 5


def monitors(request: Request, public_id: UUID) -> HttpResponse:
    environment = access_environment(request.user, public_id, Role.LEAD)
    parts = environment.run_parts.all()
    together, each = totals.totals_of(environment, parts)
    context = {
        "environment": environment,
        "together": together,
        "totals": each,
        "is_behind": scanning.behind().filter(environment=environment).exists(),
        "parts": parts.select_related("run").order_by("-pk")[:RUNS_SHOWN],
        "language_model": _language_model_of(environment),
        "endpoint": endpoint_for(environment),
    }
    return render(request, "rollouts/monitoring/monitors.html", context)


def new_pattern(request: Request, public_id: UUID) -> HttpResponse:
    environment = access_environment(request.user, public_id)
    form = PatternForm(
        request.POST if "save" in request.POST else None, environment=environment, initial=_typed(request)
    )
    if form.is_valid():
        with refusals_on(form):
            actions.add_pattern(actor=request.user, environment=environment, **form.cleaned_data)
            messages.success(request, "Added. It now goes through every run of this environment.")
            return redirect("monitors", public_id)
    return _pattern_page(request, environment, form)


def monitor(request: Request, public_id: UUID) -> HttpResponse:
    environment = get_object_or_404(monitors_to_change(request.user), public_id=public_id).environment
    current = next(one for one in roster.monitors_of(environment) if one.public_id == public_id)
    if request.POST.get("do"):
        return _do(request, current)
    if current.kind == Monitor.Kind.LANGUAGE_MODEL:
        return redirect("language-model-monitor", environment.public_id)
    form_class = PatternForm if current.kind == Monitor.Kind.PATTERN else MonitorForm
    form = form_class(
        request.POST if "save" in request.POST else None,
        environment=environment,
        initial={name: getattr(current, name) for name in form_class.base_fields} | _typed(request),
    )
    if form.is_valid():
        with refusals_on(form):
            actions.change_monitor(actor=request.user, monitor=current, **form.cleaned_data)
            messages.success(request, f"Saved “{form.cleaned_data.get('name', current.name)}”.")
            return redirect("monitors", environment.public_id)
    if current.kind == Monitor.Kind.PATTERN:
        return _pattern_page(request, environment, form, current)
    context = {"environment": environment, "monitor": current, "form": form, "described": BUILT_IN.get(current.key)}
    return render(request, "rollouts/monitoring/monitor.html", context)


def language_model(request: Request, public_id: UUID) -> HttpResponse:
    environment = access_environment(request.user, public_id)
    current = _language_model_of(environment)
    initial = {"budget": current.budget, "one_in": current.one_in} if current else {"budget": 500, "one_in": 1}
    form = LanguageModelForm(request.POST if request.method == "POST" else None, initial=initial)
    if form.is_valid():
        with refusals_on(form):
            actions.set_language_model(actor=request.user, environment=environment, enabled=True, **form.cleaned_data)
            messages.success(request, "The language model is on. It starts with the newest run.")
            return redirect("monitors", public_id)
    context = {
        "environment": environment,
        "monitor": current,
        "form": form,
        "endpoint": endpoint_for(environment),
        "rollouts": totals.totals_of(environment, environment.run_parts.all())[0].rollouts,
    }
    return render(request, "rollouts/monitoring/language_model.html", context)


def run_monitors(request: Request, public_id: UUID) -> HttpResponse:
    part = get_object_or_404(run_parts_for(request.user).select_related("run", "environment"), public_id=public_id)
    together, each = totals.totals_of(part.environment, RunPart.objects.filter(pk=part.pk))
    live = [total for total in each if total.monitor and total.monitor.enabled]
    chosen = next((one for one in live if one.monitor and one.monitor.key == request.GET.get("monitor")), together)
    failures = Look.objects.none()
    if failing := [total.monitor for total in live if total.failed]:
        failures = Look.objects.filter(part=part, monitor__in=failing).exclude(failure="")
    context = {
        "part": part,
        "tab": "monitors",
        "together": together,
        "totals": sorted((total for total in live if not total.applies_to_none), key=lambda total: -total.flagged),
        "idle": [total for total in live if total.applies_to_none],
        "switched_off": [total.monitor for total in each if total not in live],
        "chosen": chosen,
        "is_behind": scanning.behind().filter(pk=part.pk).exists(),
        "failures": failures.select_related("monitor", "rollout")[:FAILURES_SHOWN],
        **_flagged(part, chosen.monitor, request.GET.get("before", "")),
    }
    return render(request, "rollouts/monitoring/run.html", context)


def _language_model_of(environment: Environment) -> Monitor | None:
    return environment.monitors.filter(key=Monitor.LANGUAGE_MODEL_KEY).first()


def _flagged(part: RunPart, monitor: Monitor | None, before: str) -> dict[str, Any]:
    """A page of flagged rollouts, newest first."""
    flags = Flag.objects.filter(part=part, **({"monitor": monitor} if monitor else {}))
    if before:
        try:
            flags = flags.filter(rollout__lt=get_object_or_404(part.rollouts, public_id=UUID(before)).pk)
        except ValueError:
            raise Http404 from None
    keys = list(flags.order_by("-rollout").values_list("rollout", flat=True).distinct()[: PAGE_SIZE + 1])
    page = Flag.objects.filter(rollout__in=keys[:PAGE_SIZE]).select_related("monitor", "rollout")
    shown = totals.shown(part.environment, page.order_by("-rollout", "monitor"))
    return {"flags": shown, "older": shown[-1].flag.rollout.public_id if shown and len(keys) > PAGE_SIZE else None}


def _typed(request: Request) -> dict[str, str]:
    """Asking for a preview must neither lose what was typed nor find fault with what is not typed yet."""
    return {name: request.POST[name] for name in PatternForm.base_fields if name in request.POST}


def _pattern_page(
    request: Request, environment: Environment, form: MonitorForm, current: Monitor | None = None
) -> HttpResponse:
    search = SearchForm(form.initial)
    context: dict[str, Any] = {"environment": environment, "form": form, "monitor": current}
    if search.is_valid():
        preview = patterns.preview(environment, **search.cleaned_data)
        examples = [(rollout, flag, marked(flag.quote)) for rollout, flag in preview.examples]
        context |= {"preview": preview, "examples": examples}
    elif form.initial.get("pattern"):
        context["faults"] = search.errors.get("pattern")
    return render(request, "rollouts/monitoring/pattern.html" + ("#preview" if request.htmx else ""), context)


def _do(request: Request, current: Monitor) -> HttpResponse:
    with refusals_as_messages(request):
        match request.POST["do"]:
            case "on" | "off" as switch:
                actions.change_monitor(actor=request.user, monitor=current, enabled=switch == "on")
                messages.success(request, f"“{current}” is {switch}.")
            case "again":
                actions.scan_again(actor=request.user, monitor=current)
                messages.success(request, f"“{current}” starts again from the first rollout.")
            case "remove":
                actions.remove_monitor(actor=request.user, monitor=current)
                messages.success(request, f"Removed “{current}” and its flags.")
    return redirect("monitors", current.environment.public_id)
