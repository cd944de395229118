"""The auditor's pages. Nothing here reads whether an assignment is a canary."""

from typing import Any
from uuid import UUID

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.core.paginator import Paginator
from django.db.models import Exists, OuterRef
from django.http import HttpResponse, HttpResponseNotAllowed, QueryDict
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse

from accounts.http import Request
from reviews.access import assignments_for
from reviews.actions import dispatch, verdicts
from reviews.debrief import after_verdict
from reviews.forms import JudgementForm, NoteForm
from reviews.idle import why_idle
from reviews.models import Assignment, Verdict
from rollouts.guides.lookup import guide_for
from rollouts.viewer import view_of


def access_assignment(request: Request, public_id: UUID) -> Assignment:
    assignments = assignments_for(request.user).select_related("auditor", "scope", "case__rollout", "case__environment")
    return get_object_or_404(assignments, public_id=public_id)


def next_review(request: Request) -> HttpResponse:
    if assignment := dispatch.next_assignment(request.user):
        return redirect("review", assignment.public_id)
    return render(request, "reviews/idle.html", {"idle": why_idle(request.user)})


def review(request: Request, public_id: UUID) -> HttpResponse:
    assignment = access_assignment(request, public_id)
    if request.method != "POST":
        return _page(request, assignment)
    form = JudgementForm(request.POST, scope=assignment.scope)
    act = verdicts.change_verdict if "change" in request.POST else verdicts.submit_verdict
    if form.is_valid():
        try:
            verdict = act(actor=request.user, assignment=assignment, judgement=form.judgement())
        except ValidationError as error:
            form.add_error(None, error)
        else:
            if verdict.revision:
                messages.success(request, "Your change is recorded. A different verdict goes up for a decision.")
            return redirect("review", public_id)
    return _page(request, access_assignment(request, public_id), form=form)


def skip(request: Request, public_id: UUID) -> HttpResponse:
    assignment = access_assignment(request, public_id)
    if request.method != "POST":
        return HttpResponseNotAllowed(["POST"])
    form = _skip_form(request.POST)
    if form.is_valid():
        try:
            verdicts.skip(actor=request.user, assignment=assignment, reason=form.cleaned_data["note"])
        except ValidationError as error:
            form.add_error("note", error)
        else:
            return redirect("next-review")
    return _page(request, assignment, skip_form=form)


def keep(request: Request, public_id: UUID) -> HttpResponse:
    """Renews the lease, and saves the draft if the form came along."""
    assignment = access_assignment(request, public_id)
    if request.method != "POST":
        return HttpResponseNotAllowed(["POST"])
    typed = request.POST.copy()
    typed.pop("csrfmiddlewaretoken", None)
    draft = typed.urlencode() or None
    still_open = verdicts.keep_working(actor=request.user, assignment=assignment, draft=draft)
    return render(request, "reviews/review.html#saved", {"still_open": still_open})


def history(request: Request) -> HttpResponse:
    changed = Exists(Verdict.objects.filter(assignment=OuterRef("assignment"), revision__gt=OuterRef("revision")))
    latest = Verdict.objects.filter(~changed, assignment__in=assignments_for(request.user)).order_by("-pk")
    rows = latest.values(
        "created_at", "label", "reason", "revision", "assignment__public_id", "assignment__case__environment__name"
    )
    drafts = assignments_for(request.user).filter(state=Assignment.State.LAPSED).exclude(draft="")
    context = {
        "page": Paginator(rows, 50).get_page(request.GET.get("page")),
        "drafts": drafts.order_by("-opened_at").values("public_id", "opened_at")[:20],
    }
    return render(request, "reviews/history.html", context)


def _skip_form(data: QueryDict | None = None) -> NoteForm:
    return NoteForm(data, label="Why are you skipping it?", hint="It goes to someone else, and not to you again.")


def _page(
    request: Request, assignment: Assignment, form: JudgementForm | None = None, skip_form: NoteForm | None = None
) -> HttpResponse:
    rollout, environment = assignment.case.rollout, assignment.case.environment
    transcript = rollout.transcript()
    context: dict[str, Any] = {
        "id": assignment.public_id,
        "task_name": environment.name,
        "scope": assignment.scope,
        "transcript": view_of(
            transcript, guide_for(environment), reverse("review-transcript", args=[assignment.public_id])
        ),
        "skipped": assignment.state == Assignment.State.SKIPPED,
    }
    if verdict := assignment.verdicts.last():
        context |= {
            "verdict": verdict,
            **after_verdict(assignment, transcript),
            "form": form or JudgementForm(scope=assignment.scope, initial=JudgementForm.initial_from(verdict)),
        }
        return render(request, "reviews/reviewed.html", context)
    draft = QueryDict(assignment.draft)
    initial = {**draft.dict(), "clauses": draft.getlist("clauses")}
    context |= {
        "form": form or JudgementForm(scope=assignment.scope, initial=initial),
        "skip_form": skip_form or _skip_form(),
    }
    return render(request, "reviews/review.html", context)
