"""Questions to the designer, whose answers become rulings."""

from django.core.exceptions import ValidationError
from django.db import transaction
from django.shortcuts import get_object_or_404
from django.urls import reverse

from accounts.models import User
from accounts.notifications.actions import notify
from accounts.trail import record
from lifecycle.changes import access
from lifecycle.changes.models import ScopeQuestion
from reviews.access import escalations_for
from reviews.actions.rulings import add_ruling
from reviews.models import Escalation
from scopes.actions.rules import lock_environment
from scopes.models import Environment
from scopes.people import designers_of, researchers_of


@transaction.atomic
def ask(
    *, actor: User, environment: Environment, text: str, clause: str = "", escalation: Escalation | None = None
) -> ScopeQuestion:
    environment = lock_environment(actor, environment, *access.ASKERS)
    case = None
    if escalation:
        case = get_object_or_404(escalations_for(actor), pk=escalation.pk, case__environment=environment).case
    scope = environment.current_scope()
    if scope is None:
        raise ValidationError("There is no learning scope to ask about yet.")
    if clause and not scope.clauses.filter(key=clause).exists():
        raise ValidationError(f"The scope no longer has a clause {clause}. Choose another.")
    if not text.strip():
        raise ValidationError("Write your question.")
    question, is_new = ScopeQuestion.objects.get_or_create(
        environment=environment, asker=actor, clause=clause, text=text.strip(), case=case, ruling=None
    )
    if is_new:
        record(actor, "question.asked", question)
        notify(
            designers_of(environment) or researchers_of(environment).exclude(pk=actor.pk),
            key=f"scope-question:{question.pk}",
            headline="A question about a learning scope is waiting for an answer.",
            path=reverse("scope-question", args=[question.public_id]),
        )
    return question


@transaction.atomic
def answer(*, actor: User, question: ScopeQuestion, clause: str, text: str) -> ScopeQuestion:
    """It settles no case: whoever asked decides that, with the ruling before them."""
    lockable = access.answerable_questions(actor).select_for_update(of=["self"])
    question = get_object_or_404(lockable, pk=question.pk)
    if question.ruling:
        if (question.ruling.clause, question.ruling.text.split()) == (clause, text.split()):
            return question
        raise ValidationError("This question was answered while you were writing. Your answer was not added.")
    scope = question.environment.scopes.latest("number")
    question.ruling = add_ruling(
        actor, scope, clause, text, prompted_by=question.case.rollout if question.case else None
    )
    question.save(update_fields=["ruling"])
    record(actor, "question.answered", question)
    if actor != question.asker and access.questions_for(question.asker).filter(pk=question.pk).exists():
        notify(
            [question.asker],
            key=f"scope-answer:{question.pk}",
            headline="Your question about a learning scope has been answered.",
            path=reverse("scope-question", args=[question.public_id]),
        )
    return question
