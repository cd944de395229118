"""A reviewer's way to be heard outside a verdict."""

from django.core.exceptions import ValidationError
from django.db import transaction
from django.shortcuts import get_object_or_404
from django.utils import timezone

from accounts.access import require
from accounts.models import User
from accounts.trail import record
from reviews.access import assignments_for, concerns_to_answer
from reviews.models import Assignment, Concern
from scopes.access import environments_for
from scopes.models import REVIEWING_ROLES, Environment


@transaction.atomic
def raise_concern(
    *, actor: User, text: str, environment: Environment | None = None, assignment: Assignment | None = None
) -> Concern:
    if assignment:
        environment = get_object_or_404(assignments_for(actor), pk=assignment.pk).case.environment
    elif environment:
        require(environments_for(actor, *REVIEWING_ROLES).filter(pk=environment.pk).exists())
    if not text.strip():
        raise ValidationError("Say what worries you.")
    fields = {"author": actor, "environment": environment, "assignment": assignment, "text": text.strip()}
    if same := Concern.objects.filter(**fields, answered_at=None).first():
        return same  # A double click.
    concern = Concern.objects.create(**fields)
    record(actor, "concern.raised", concern)
    return concern


@transaction.atomic
def answer_concern(*, actor: User, concern: Concern, answer: str) -> None:
    concern = get_object_or_404(concerns_to_answer(actor).select_for_update(no_key=True, of=["self"]), pk=concern.pk)
    answer = answer.strip()
    if not answer:
        raise ValidationError("Write an answer for the person who raised it.")
    if concern.answered_at:
        if concern.answer == answer:
            return  # A double click.
        raise ValidationError("Someone has already answered this concern.")
    concern.answer, concern.answered_by, concern.answered_at = answer, actor, timezone.now()
    concern.save(update_fields=["answer", "answered_by", "answered_at"])
    record(actor, "concern.answered", concern)
