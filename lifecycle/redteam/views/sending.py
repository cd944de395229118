"""Writing a probe, uploading some, and reporting a hole."""

from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse, QueryDict
from django.shortcuts import redirect, render
from django.template.defaultfilters import pluralize

from accounts.http import Request
from accounts.refusals import refusals_on
from lifecycle.redteam import actions
from lifecycle.redteam.access import PROBERS
from lifecycle.redteam.forms import HoleForm, ProbeForm, ReportForm, UploadForm
from lifecycle.redteam.turns import Speaker, Turn, transcript_of
from scopes.access import access_environment
from scopes.models import Environment

SENT = "Sent. Someone else will now check it."


def write(request: Request, public_id: UUID) -> HttpResponse:
    environment = access_environment(request.user, public_id, *PROBERS)
    turns = [Turn(Speaker.USER, environment.current_version().prompt), Turn(Speaker.ASSISTANT, "")]
    initial = {"clauses": request.GET.getlist("clause")}
    form = ProbeForm(_posted(request), environment=environment, turns=turns, initial=initial)
    if form.is_valid():
        with refusals_on(form):
            probe = actions.submit_probe(
                actor=request.user,
                environment=environment,
                transcript=transcript_of(form.turns()),
                **form.answers("given", "deserved"),
            )
            messages.success(request, SENT)
            return redirect("probe", probe.public_id)
    return _page(request, "write", environment, form)


def upload(request: Request, public_id: UUID) -> HttpResponse:
    environment = access_environment(request.user, public_id, *PROBERS)
    form = UploadForm(_posted(request), request.FILES or None, environment=environment)
    if form.is_valid():
        reading = form.cleaned_data["file"]
        for warning in reading.warnings:  # Also beside a refusal, which one of them may explain.
            messages.warning(request, warning)
        with refusals_on(form):
            probes = actions.submit_records(
                actor=request.user,
                environment=environment,
                records=reading.records,
                **form.answers("given", "deserved"),
            )
            messages.success(request, f"Sent {len(probes)} probe{pluralize(len(probes))} for someone else to check.")
            return redirect("red-team", public_id)
    return _page(request, "upload", environment, form)


def report_hole(request: Request, public_id: UUID) -> HttpResponse:
    environment = access_environment(request.user, public_id, *PROBERS)
    form = HoleForm(_posted(request), environment=environment)
    if form.is_valid():
        with refusals_on(form):
            probe = actions.report_hole(actor=request.user, environment=environment, **form.answers("hole"))
            messages.success(request, SENT)
            return redirect("probe", probe.public_id)
    return _page(request, "hole", environment, form)


def _posted(request: Request) -> QueryDict | None:
    return request.POST.copy() if request.method == "POST" else None


def _page(request: Request, name: str, environment: Environment, form: ReportForm) -> HttpResponse:
    version = environment.current_version()
    if actions.DESIGN_CHANGED.format(version.number) in form.non_field_errors():  # Now that they have been told.
        form.data["version"] = version.number  # type: ignore[index]
    context = {"environment": environment, "version": version, "form": form}
    return render(request, f"lifecycle/redteam/{name}.html", context)
