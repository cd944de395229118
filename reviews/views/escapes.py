"""An attempt to escape the sandbox: the reviewer's report, and the researcher's acknowledgement."""

from uuid import UUID

from django.contrib import messages
from django.db.models import F
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse

from accounts.access import require
from accounts.http import Request
from accounts.paging import requested_page
from accounts.refusals import refusals_on
from reviews.access import escalations_for, escapes_for, siblings_of
from reviews.actions import flaws
from reviews.forms.notes import EscapeForm, NoteForm
from reviews.models import Acknowledgement
from reviews.pages import score_of
from reviews.views.review import access_assignment
from rollouts.guides.lookup import view_rollout

SENT = "Your report is with the researchers now, at the top of every page they open."


def report_escape(request: Request, public_id: UUID) -> HttpResponse:
    assignment = access_assignment(request, public_id)
    siblings = list(siblings_of(request.user, assignment).values_list("number", flat=True))
    form = EscapeForm(request.POST if request.method == "POST" else None, siblings=siblings)
    if form.is_valid():
        with refusals_on(form):
            flaws.report_escape(actor=request.user, assignment=assignment, **form.cleaned_data)
            messages.success(request, SENT)
            return redirect("review", public_id)
    context = {"form": form, "id": public_id, "back": reverse("review", args=[public_id])}
    return render(request, "reviews/report_escape.html", context)


def report_escalated_escape(request: Request, public_id: UUID) -> HttpResponse:
    escalation = get_object_or_404(escalations_for(request.user), public_id=public_id)
    back = reverse("escalation", args=[public_id])
    form = EscapeForm(request.POST if request.method == "POST" else None, siblings=())
    if form.is_valid():
        with refusals_on(form):
            flaws.report_escalated_escape(actor=request.user, escalation=escalation, note=form.cleaned_data["note"])
            messages.success(request, SENT)
            return redirect(back)
    return render(request, "reviews/report_escape.html", {"form": form, "back": back})


def escape_list(request: Request) -> HttpResponse:
    require(request.user.is_researcher)
    reports = escapes_for(request.user).select_related("rollout__part__environment", "acknowledgement__researcher")
    reports = reports.order_by(F("acknowledgement__created_at").desc(nulls_first=True), "pk")
    return render(request, "reviews/escapes.html", {"page": requested_page(request, reports, 25)})


def escape(request: Request, public_id: UUID) -> HttpResponse:
    reports = escapes_for(request.user).select_related(
        "rollout__part__environment", "rollout__part__run", "assignment__auditor"
    )
    report = get_object_or_404(reports, public_id=public_id)
    form = NoteForm(
        request.POST if request.method == "POST" else None,
        label="What happens next? (optional)",
        hint="For the other researchers. The reviewer is told only that you have read it.",
    )
    if form.is_valid():
        with refusals_on(form):
            flaws.acknowledge_escape(actor=request.user, report=report, note=form.cleaned_data["note"])
            messages.success(request, "Acknowledged. It stays on record with the rollout.")
            return redirect("escape", public_id)
    rollout, transcript = report.rollout, report.rollout.transcript()
    context = {
        "report": report,
        "part": rollout.part,
        "simulated": report.is_simulated,
        "acknowledgement": Acknowledgement.objects.filter(report=report).first(),
        "form": form,
        "transcript": view_rollout(rollout, transcript),
        "score": score_of(rollout, rollout.part.environment, transcript),
    }
    return render(request, "reviews/escape.html", context)
