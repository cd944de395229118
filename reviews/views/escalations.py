"""The senior's and the researcher's inbox."""

from dataclasses import replace
from typing import Any
from uuid import UUID

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.db.models import Count, F, Q, QuerySet
from django.db.models.functions import Coalesce
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone

from accounts.access import require
from accounts.http import Request
from accounts.models import User
from accounts.paging import requested_page
from reviews.access import escalations_for, inbox_of, overseen_environments, passed_up_by
from reviews.actions import decisions
from reviews.canaries.access import is_planted
from reviews.forms.judgement import DecisionForm
from reviews.forms.notes import NoteForm
from reviews.models import Escalation, Outcome
from reviews.models.cases import Deadlines
from reviews.pages import score_of
from reviews.sheets import Sheet, sheet_of_escalation

CONFIRMED = "I confirm what the reviewers found."


def _by_deadline(user: User, escalations: QuerySet[Escalation]) -> QuerySet[Escalation]:
    """For a senior, a case that has climbed fell due when it did."""
    deadline = F("due_at") if user.is_researcher else Coalesce("climbed_at", "due_at")
    return escalations.annotate(deadline=deadline).order_by("deadline", "pk")


def inbox(request: Request) -> HttpResponse:
    user = request.user
    require(user.is_researcher or overseen_environments(user).exists())
    mine = inbox_of(user)
    with_seniors = escalations_for(user).filter(closed_at=None).exclude(pk__in=mine)
    showing_others = user.is_researcher and request.GET.get("show") == "seniors"
    showing_passed = not user.is_researcher and request.GET.get("show") == "passed"
    if showing_passed:
        shown = passed_up_by(user).select_related("case__decision").order_by("-pk")
    else:
        shown = _by_deadline(user, with_seniors if showing_others else mine)
    context = {
        "page": requested_page(request, shown.select_related("case__environment"), 50),
        "counts": mine.aggregate(all=Count("pk"), unanimous=Count("pk", filter=~Q(unanimous_for=""))),
        "with_seniors": with_seniors.count(),
        "showing_others": showing_others,
        "showing_passed": showing_passed,
        "deadlines": Deadlines.load(),
        "now": timezone.now(),
    }
    return render(request, "reviews/escalations.html", context)


def next_unanimous(request: Request) -> HttpResponse:
    require(request.user.is_researcher or overseen_environments(request.user).exists())
    following = _by_deadline(request.user, inbox_of(request.user).exclude(unanimous_for="")).first()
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
    if "step_aside" in request.POST:
        decisions.step_aside(actor=request.user, escalation=current)
        messages.success(request, "It has left your inbox, and someone else will decide it. That is never an error.")
        return redirect("escalations")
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
            messages.success(request, "Passed to the researchers. You will be told how it ends.")
            return redirect("escalations")
    except ValidationError as error:
        (form if form.is_bound else pass_form).add_error(None, error)

    context: dict[str, Any] = {
        "escalation": current,
        "task_name": case.environment.name,
        "scope": case.scope,
        "transcript": sheet.view(),
        "is_planted": is_planted(request.user, case),
        "opinions": sheet.opinions,
        "rulings_of": case.environment.public_id,
        "form": form,
        "pass_form": pass_form,
        "can_pass_up": not request.user.is_researcher and current.level == Escalation.Level.SENIOR,
        "following": _by_deadline(request.user, inbox_of(request.user).exclude(pk=current.pk)).first(),
    }
    if current.closed_at and case.decision:
        context |= {"decision": case.decision, "score": score_of(case.rollout, case.environment, sheet.transcript)}
    return render(request, "reviews/escalation.html", context)
