from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.http import content_disposition_header

from accounts.access import require
from accounts.http import Request
from accounts.refusals import refusals_on
from lifecycle.exchange.access import named_in
from lifecycle.exchange.actions.imports import import_document
from lifecycle.exchange.exports import export_file
from lifecycle.exchange.forms import ImportForm
from scopes.access import AUTHORS, access_environment
from scopes.models import Environment


def download(request: Request, public_id: UUID) -> HttpResponse:
    environment = access_environment(request.user, public_id, *AUTHORS)
    text = export_file(actor=request.user, environment=environment, via="a download")
    disposition = content_disposition_header(True, f"{environment.slug}.yaml")
    return HttpResponse(text, "application/yaml; charset=utf-8", headers={"Content-Disposition": disposition})


def environment_file(request: Request, public_id: UUID) -> HttpResponse:
    return _import_page(request, access_environment(request.user, public_id, *AUTHORS))


def import_environment(request: Request) -> HttpResponse:
    require(request.user.is_researcher)
    return _import_page(request, None)


def _import_page(request: Request, environment: Environment | None) -> HttpResponse:
    form = ImportForm(request.POST, request.FILES) if request.method == "POST" else ImportForm()
    report, confirming = None, "confirm" in request.POST
    if form.is_valid():
        document = form.cleaned_data["document"]
        with refusals_on(form):
            report = import_document(
                actor=request.user,
                document=document,
                environment=environment or named_in(document, request.user),
                via="a page",
                note=form.cleaned_data["note"],
                dry_run=not confirming,
                seen=request.POST.get("confirm"),
            )
    if report and report.applied:
        messages.success(request, report.summary())
        if report.proposal:
            return redirect("scope-proposal", report.proposal.public_id)
        return redirect("scope" if report.created else "environment-file", report.environment.public_id)
    context = {"environment": environment, "form": form, "report": report, "moved_on": confirming}
    return render(request, "lifecycle/exchange/file.html", context)
