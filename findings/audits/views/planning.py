"""Starting an audit or a wave of one, once its plan has been shown."""

from typing import Any
from uuid import UUID

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import HttpResponse
from django.shortcuts import redirect, render

from accounts.access import require
from accounts.http import Request
from findings.audits.forms import PlanForm, WaveForm
from findings.audits.plans import audit_plan, wave_plan
from reviews.actions import audits
from reviews.actions.waves import add_wave
from reviews.models import Audit, Mode
from reviews.views.audits import researched_part

DEFAULT_SIZE = 200
DEFAULT_WAVE = 50


def new_audit(request: Request, public_id: UUID) -> HttpResponse:
    part = researched_part(request, public_id)
    splits = audits.splits_of(part)
    if not splits:
        messages.warning(request, "This run has no rollouts to sample yet. Import some first.")
        return redirect("run", public_id)
    defaults = {"size": DEFAULT_SIZE, "seed": audits.random_seed(), "mode": Mode.PANEL.value, "split": splits[0]}
    form = PlanForm(request.POST if request.method == "POST" else defaults | request.GET.dict(), splits=splits)
    context: dict[str, Any] = {"part": part, "form": form}
    if form.is_valid():
        try:
            starting = "start" in request.POST and not request.htmx
            # A plan reads the whole run, so one that would not be shown is made only to turn a precision into a size.
            if not starting or form.cleaned_data["precision"]:
                context |= audit_plan(request.user, part, form)
            if starting:
                chosen = {name: form.cleaned_data[name] for name in ("seed", "mode", "split")}
                size = context.get("size") or form.cleaned_data["size"]
                audit = audits.start_audit(actor=request.user, part=part, size=size, focus=form.stretch, **chosen)
                if audit.mode == Mode.OWN:
                    audits.take_up_audit(actor=request.user, audit=audit)
                return redirect("audit", audit.public_id)
        except ValidationError as error:
            form.add_error(None, error)
    return render(request, "findings/audits/new.html#plan" if request.htmx else "findings/audits/new.html", context)


def sample_more(request: Request, public_id: UUID) -> HttpResponse:
    """Extends the audit that `?audit=` numbers, or else the latest that can be. With none, it plans a first one."""
    part = researched_part(request, public_id)
    ordinary = part.audits.filter(purpose=Audit.Purpose.ESTIMATE).order_by("-pk")
    if "audit" in request.GET:
        audit = next((one for one in ordinary if str(one.number) == request.GET["audit"]), None)
        require(audit is not None)
    else:
        split = request.GET.get("split") or next(iter(audits.splits_of(part)), "")
        audit = next((one for one in ordinary if one.split == split and not one.stopped_at), None)
    if audit is None:
        return new_audit(request, public_id)

    form = WaveForm(request.POST if request.method == "POST" else {"size": DEFAULT_WAVE} | request.GET.dict())
    context: dict[str, Any] = {"part": part, "audit": audit, "form": form}
    if form.is_valid():
        try:
            if "cover" in request.POST and not request.htmx:
                added = audits.sample_arrivals(actor=request.user, audit=audit)
                messages.success(request, f"{added:,} of the later rollouts were added to the sample.")
                audit.refresh_from_db()
            context |= wave_plan(request.user, audit, form)
            if "add" in request.POST and not request.htmx:
                before = form.cleaned_data["before"] or 0
                wave = add_wave(
                    actor=request.user, audit=audit, size=context["size"], before=before, stretch=form.stretch
                )
                messages.success(request, f"The sample has grown by {wave.size:,}.")
                if audit.mode == Mode.OWN:
                    audits.take_up_audit(actor=request.user, audit=audit)
                return redirect("audit", audit.public_id)
        except ValidationError as error:
            form.add_error(None, error)
    return render(request, f"findings/audits/sample_more.html{'#plan' if request.htmx else ''}", context)
