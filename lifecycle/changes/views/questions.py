from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from accounts.http import Request
from accounts.refusals import refusals_on
from lifecycle.changes import access
from lifecycle.changes.actions import questions
from lifecycle.changes.forms import AnswerForm, QuestionForm
from reviews.access import escalations_for
from reviews.models import Escalation
from scopes.access import access_environment
from scopes.models import Environment
from scopes.people import designers_of


def ask(request: Request, public_id: UUID) -> HttpResponse:
    return _ask(request, access_environment(request.user, public_id, *access.ASKERS), None)


def ask_about_case(request: Request, public_id: UUID) -> HttpResponse:
    escalation = get_object_or_404(escalations_for(request.user), public_id=public_id)
    return _ask(request, escalation.case.environment, escalation)


def _ask(request: Request, environment: Environment, escalation: Escalation | None) -> HttpResponse:
    scope = environment.current_scope()
    if scope is None:
        return redirect("scope", environment.public_id)
    form = QuestionForm(request.POST if request.method == "POST" else None, scope=scope)
    if form.is_valid():
        with refusals_on(form):
            asked = questions.ask(
                actor=request.user, environment=environment, escalation=escalation, **form.cleaned_data
            )
            messages.success(request, "Your question is sent. You will be told when it is answered.")
            if escalation:
                return redirect("escalation", escalation.public_id)
            return redirect("scope-question", asked.public_id)
    context = {
        "environment": environment,
        "scope": scope,
        "form": form,
        "escalation": escalation,
        "has_designer": designers_of(environment).exists(),
    }
    return render(request, "lifecycle/changes/ask.html", context)


def question(request: Request, public_id: UUID) -> HttpResponse:
    user = request.user
    asked = get_object_or_404(access.questions_for(user).select_related("ruling__withdrawal"), public_id=public_id)
    scope = asked.environment.scopes.latest("number")
    may_answer = access.answerable_questions(user).filter(pk=asked.pk).exists()
    posted = request.POST if request.method == "POST" and may_answer else None
    form = AnswerForm(posted, scope=scope, initial={"clause": asked.clause})
    if form.is_valid():
        with refusals_on(form):
            questions.answer(actor=user, question=asked, **form.cleaned_data)
            messages.success(request, "Your answer is now a ruling.")
            return redirect("scope-question", public_id)
    # Not the row itself: the designer is given neither the asker nor the case.
    context = {
        "environment": asked.environment,
        "scope": scope,
        "question": {name: getattr(asked, name) for name in ("text", "clause", "created_at", "ruling")},
        "asker": asked.asker if user.is_researcher else None,
        "escalation": escalations_for(user).filter(case=asked.case_id).order_by("pk").last() if asked.case_id else None,
        "may_answer": may_answer,
        "form": form,
    }
    return render(request, "lifecycle/changes/question.html", context)
