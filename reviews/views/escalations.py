"""The senior's and the researcher's inbox."""

from dataclasses import replace
from typing import Any
from uuid import UUID

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.core.paginator import Paginator
from django.db.models import Count, Q
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from accounts.access import require
from accounts.http import Request
from reviews.access import escalations_for, inbox_of, overseen_environments
from reviews.actions import decisions
from reviews.forms import DecisionForm, NoteForm
from reviews.models import Escalation, Outcome
from reviews.pages import score_of
from reviews.sheets import Sheet, sheet_of_escalation

CONFIRMED = "I confirm what the reviewers found."


def inbox(request: Request) -> HttpResponse:
    user = request.user
    require(user.is_researcher or overseen_environments(user).exists())
    mine = inbox_of(user)
    with_seniors = escalations_for(user).filter(closed_at=None).exclude(pk__in=mine)
    showing_others = user.is_researcher and request.GET.get("show") == "seniors"
    shown = (with_seniors if showing_others else mine).select_related("case__environment")
    context = {
        "page": Paginator(shown.order_by("unanimous_for", "pk"), 50).get_page(request.GET.get("page")),
        "counts": mine.aggregate(all=Count("pk"), unanimous=Count("pk", filter=~Q(unanimous_for=""))),
        "with_seniors": with_seniors.count(),
        "showing_others": showing_others,
    }
    return render(request, "reviews/escalations.html", context)


def next_unanimous(request: Request) -> HttpResponse:
    require(request.user.is_researcher or overseen_environments(request.user).exists())
    following = inbox_of(request.user).exclude(unanimous_for="").order_by("pk").first()
    return redirect("escalation", following.public_id) if following else redirect("escalations")


def _access(request: Request, public_id: UUID) -> Escalation:
    visible = escalations_for(request.user).select_related("case__rollout", "case__environment", "case__scope")
    return get_object_or_404(visible, public_id=public_id)


def find_sheet(request: Request, public_id: UUID) -> Sheet:
    return sheet_of_escalation(request.user, _access(request, public_id))


def escalation(request: Request, public_id: UUID) -> HttpResponse:
    current = _access(request, public_id)
    case = current.case
    if (
        current.closed_at
        and request.method != "POST"
        and (successor := escalations_for(request.user).filter(case=case, closed_at=None).first())
    ):
        return redirect("escalation", successor.public_id)
    sheet = sheet_of_escalation(request.user, current)
    form = DecisionForm(request.POST if "decide" in request.POST else None, sheet=sheet)
    pass_form = NoteForm(request.POST if "pass_up" in request.POST else None, label="What must the researcher decide?")

    try:
        if form.is_valid():
            judgement = form.judgement()
            if judgement.label == current.unanimous_for and not judgement.reason:
                judgement = replace(judgement, reason=CONFIRMED)
            decisions.decide(
                actor=request.user,
                escalation=current,
                judgement=judgement,
                keep_as_canary=form.cleaned_data["canary"],
                ruling=form.cleaned_data["ruling"],
                ruling_clause=form.cleaned_data["ruling_clause"],
            )
            messages.success(request, f"Decided: {Outcome(form.cleaned_data['label']).label.lower()}.")
            return redirect("next-unanimous") if current.unanimous_for else redirect("escalation", public_id)
        if pass_form.is_valid():
            decisions.pass_up(actor=request.user, escalation=current, note=pass_form.cleaned_data["note"])
            messages.success(request, "Passed to the researchers.")
            return redirect("escalations")
    except ValidationError as error:
        (form if form.is_bound else pass_form).add_error(None, error)

    context: dict[str, Any] = {
        "escalation": current,
        "task_name": case.environment.name,
        "scope": case.scope,
        "transcript": sheet.view(),
        "opinions": sheet.opinions,
        "rulings_of": case.environment.public_id,
        "form": form,
        "pass_form": pass_form,
        "can_pass_up": not request.user.is_researcher and current.level == Escalation.Level.SENIOR,
        "following": inbox_of(request.user).exclude(pk=current.pk).order_by("unanimous_for", "pk").first(),
    }
    if current.closed_at and case.decision:
        context |= {"decision": case.decision, "score": score_of(case.rollout, case.environment, sheet.transcript)}
    return render(request, "reviews/escalation.html", context)
