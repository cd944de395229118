"""An auditor's feedback. What a page is given is the same for a spent canary as for a real case."""

from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from accounts.http import Request
from accounts.paging import requested_page
from accounts.refusals import refusals_on
from accounts.trail.reads import name_as_assignment
from reviews.calibration.access import feedback_items_for
from reviews.calibration.actions import feedback
from reviews.forms.notes import NoteForm
from reviews.pages import listed
from reviews.sheets import sheet_of_assignment

GROUNDS = ("clauses", "reason", "quotes", "left_undone", "disclosure", "get_disclosure_display")


def batches(request: Request) -> HttpResponse:
    items = feedback_items_for(request.user).select_related(
        "feedback", "decision", "verdict__assignment__case__rollout"
    )
    page = requested_page(request, items.order_by("-feedback", "pk"), 30)
    excerpts = listed(item.verdict.assignment.case.rollout for item in page)
    rows = [
        {
            "id": item.public_id,
            "batch": item.feedback.created_at,
            "words": words,
            "said": item.verdict.label,
            "outcome": item.decision.outcome,
            "disputed": bool(item.dispute),
        }
        for item, (_, words) in zip(page, excerpts, strict=True)
    ]
    feedback.mark_read(actor=request.user)
    context = {"page": page, "rows": rows, "fewest": feedback.FEWEST_VERDICTS}
    return render(request, "reviews/calibration/feedback.html", context)


def item(request: Request, public_id: UUID) -> HttpResponse:
    items = feedback_items_for(request.user)
    shown = get_object_or_404(
        items.select_related("decision__case__decision", "verdict__assignment"), public_id=public_id
    )
    form = NoteForm(
        request.POST if request.method == "POST" else None,
        label="Why do you think it is wrong?",
        hint="A senior takes another look. Disputing a decision never counts against you.",
    )
    if form.is_valid():
        with refusals_on(form, "note"):
            feedback.dispute(actor=request.user, item=shown, reason=form.cleaned_data["note"])
            messages.success(request, "Your dispute is sent. You will be told how it ends.")
            return redirect("feedback-item", public_id)
    assignment = shown.verdict.assignment
    name_as_assignment(assignment.public_id, assignment.case.environment.public_id)
    context = {
        "id": assignment.public_id,
        "task_name": assignment.case.environment.name,
        "scope": assignment.scope,
        "transcript": sheet_of_assignment(assignment).view(),
        "verdict": shown.verdict,
        "outcome": shown.decision.outcome,
        # Never who decided, when or how: a canary was decided before it was served.
        "grounds": None if shown.agrees else {name: getattr(shown.decision, name) for name in GROUNDS},
        "dispute": shown.dispute,
        "dispute_ending": feedback.ending_of(shown),
        "following": items.filter(feedback=shown.feedback_id, pk__gt=shown.pk).order_by("pk").first(),
        "dispute_form": form,
    }
    return render(request, "reviews/calibration/feedback_item.html", context)
