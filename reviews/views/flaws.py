"""What a reviewer does on the page after the verdict. Each form works as a plain page, and in place with htmx."""

from typing import Any
from uuid import UUID

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import Http404, HttpResponse, HttpResponseNotAllowed
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse

from accounts.http import Request
from reviews.access import siblings_of
from reviews.actions import flaws
from reviews.actions.siblings import open_debrief
from reviews.debrief import questions_of, ranking_of
from reviews.models import Assignment
from reviews.sheets import latest_verdict
from reviews.views.review import access_assignment
from rollouts.guides.lookup import guide_for
from rollouts.viewer.fragments import fragment


def sibling_transcript(request: Request, public_id: UUID, number: int) -> HttpResponse:
    assignment = access_assignment(request, public_id)
    showing = get_object_or_404(siblings_of(request.user, assignment), number=number)
    return fragment(request, showing.rollout.transcript(), guide_for(assignment.case.environment))


def questions(request: Request, public_id: UUID) -> HttpResponse:
    assignment = access_assignment(request, public_id)
    if request.method != "POST":
        return HttpResponseNotAllowed(["POST"])
    sent, user = request.POST, request.user
    error = ""
    if _keep_note(request, assignment, "flaw"):
        return HttpResponse("Draft saved")
    try:
        if "answer" in sent:
            flaws.answer_question(
                actor=user, assignment=assignment, question=sent.get("question", ""), answer=sent.get("answer")
            )
        elif "again" in sent:
            flaws.answer_question(actor=user, assignment=assignment, question=sent.get("again", ""), answer=None)
        elif "confirm" in sent:
            flaws.report_flaw(
                actor=user, assignment=assignment, kind=sent.get("confirm", ""), note=sent.get("note", "")
            )
        elif "withdraw" in sent:
            _withdraw(request, assignment)
    except ValidationError as refusal:
        error = " ".join(refusal.messages)
    debrief = open_debrief(actor=user, assignment=assignment)
    context = questions_of(assignment, latest_verdict(assignment.pk)[0].label, debrief)
    return _respond(request, assignment, "flaw", "reviews/flaw_questions.html", context, error)


def ranking(request: Request, public_id: UUID, number: int) -> HttpResponse:
    assignment = access_assignment(request, public_id)
    showing = get_object_or_404(siblings_of(request.user, assignment), number=number)
    if request.method != "POST":
        return HttpResponseNotAllowed(["POST"])
    error = ""
    if _keep_note(request, assignment, str(number)):
        return HttpResponse("Draft saved")
    try:
        if "confirm" in request.POST:
            note = request.POST.get("note", "")
            flaws.report_ranking(actor=request.user, assignment=assignment, sibling=number, note=note)
        elif "withdraw" in request.POST:
            _withdraw(request, assignment)
    except ValidationError as refusal:
        error = " ".join(refusal.messages)
    context = {"ranking": ranking_of(assignment, open_debrief(actor=request.user, assignment=assignment), showing)}
    return _respond(request, assignment, f"ranking-{number}", "reviews/ranking.html", context, error)


def _keep_note(request: Request, assignment: Assignment, form: str) -> bool:
    """First, so that a refusal loses nothing. True if the request was only an autosave."""
    if "note" in request.POST:
        flaws.keep_note(actor=request.user, assignment=assignment, form=form, note=request.POST.get("note", ""))
    return "autosave" in request.POST


def _withdraw(request: Request, assignment: Assignment) -> None:
    for report in assignment.flaw_reports.all():
        if str(report.public_id) == request.POST["withdraw"]:
            return flaws.withdraw_report(actor=request.user, report=report)
    raise Http404


def _respond(
    request: Request, assignment: Assignment, anchor: str, template: str, context: dict[str, Any], error: str
) -> HttpResponse:
    if request.htmx:
        return render(request, template, {"id": assignment.public_id, "error": error, "swapped": True, **context})
    url = reverse("review", args=[assignment.public_id])
    if error:
        messages.error(request, error)
    return redirect(url if error else f"{url}#{anchor}")
