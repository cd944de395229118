from uuid import UUID

from django.contrib import messages
from django.db.models import F
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from accounts.http import Request
from accounts.paging import requested_page
from accounts.refusals import refusals_on
from reviews.access import concerns_raised_by, concerns_to_answer
from reviews.actions import concerns
from reviews.canaries.access import is_planted
from reviews.forms.notes import AnswerForm, ConcernForm
from reviews.views.review import access_assignment
from rollouts.guides.lookup import view_rollout
from scopes.access import environments_for
from scopes.models import REVIEWING_ROLES


def raise_concern(request: Request, public_id: UUID | None = None) -> HttpResponse:
    assignment = access_assignment(request, public_id) if public_id else None
    form = ConcernForm(
        request.POST if request.method == "POST" else None,
        environments=None if assignment else environments_for(request.user, *REVIEWING_ROLES),
    )
    if form.is_valid():
        with refusals_on(form, "text"):
            concerns.raise_concern(
                actor=request.user,
                text=form.cleaned_data["text"],
                environment=form.cleaned_data.get("environment"),
                assignment=assignment,
            )
            messages.success(request, "Your concern has been sent. The answer will appear under Concerns.")
            return redirect("review", public_id) if public_id else redirect("concerns")
    return render(request, "reviews/raise_concern.html", {"form": form, "id": public_id})


def concern_list(request: Request) -> HttpResponse:
    listed = (concerns_to_answer(request.user) | concerns_raised_by(request.user)).select_related("environment")
    listed = listed.order_by(F("answered_at").desc(nulls_first=True), "pk")
    return render(request, "reviews/concerns.html", {"page": requested_page(request, listed, 25)})


def concern(request: Request, public_id: UUID) -> HttpResponse:
    current = get_object_or_404(concerns_to_answer(request.user), public_id=public_id)
    form = AnswerForm(request.POST if request.method == "POST" else None, label="Your answer")
    if form.is_valid():
        with refusals_on(form, "note"):
            answer, upheld = form.cleaned_data["note"], form.cleaned_data["upheld"]
            concerns.answer_concern(actor=request.user, concern=current, answer=answer, upheld=upheld)
            messages.success(request, "Your answer has been sent.")
            return redirect("concerns")
    context: dict[str, object] = {"concern": current, "form": form}
    if current.assignment:
        context["transcript"] = view_rollout(current.assignment.case.rollout)
        context["is_planted"] = is_planted(request.user, current.assignment.case)
    return render(request, "reviews/concern.html", context)
