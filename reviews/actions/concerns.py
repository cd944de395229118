"""A reviewer's way to be heard outside a verdict."""

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import CharField, Exists, OuterRef, QuerySet, Value
from django.db.models.functions import Concat
from django.shortcuts import get_object_or_404
from django.urls import reverse
from django.utils import timezone

from accounts.access import admins, require
from accounts.models import Notification, User
from accounts.notifications.actions import notify
from accounts.trail import record
from reviews.access import assignments_for, concerns_raised_by, concerns_to_answer, overseers_of
from reviews.hours.actions import credit_concern
from reviews.models import Assignment, Concern, Escalation
from reviews.models.cases import Deadlines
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
    readers = list(_readers(concern))
    first = [reader for reader in readers if not (environment and reader.is_researcher)] or readers
    notify(
        first, key=f"concern:{concern.pk}", headline="A concern is waiting for your answer.", path=reverse("concerns")
    )
    return concern


@transaction.atomic
def answer_concern(*, actor: User, concern: Concern, answer: str, upheld: bool = False) -> None:
    concern = get_object_or_404(concerns_to_answer(actor).select_for_update(no_key=True, of=["self"]), pk=concern.pk)
    answer = answer.strip()
    if not answer:
        raise ValidationError("Write an answer for the person who raised it.")
    if concern.answered_at:
        if (concern.answer, concern.upheld) == (answer, upheld):
            return  # A double click.
        raise ValidationError("Someone has already answered this concern.")
    concern.answer, concern.answered_by, concern.answered_at = answer, actor, timezone.now()
    concern.upheld = upheld
    concern.save(update_fields=["answer", "answered_by", "answered_at", "upheld"])
    record(actor, "concern.answered", concern, upheld=upheld)
    credit_concern(concern)
    if concerns_raised_by(concern.author).filter(pk=concern.pk).exists():
        headline = "Your concern has been answered."
        notify([concern.author], key=f"answered:{concern.pk}", headline=headline, path=reverse("concerns"))


def remind_of_concerns() -> None:
    """A concern has the seniors' deadline. Past it, everyone who can answer is told, the researchers too."""
    key = Concat(Value("concern-overdue:"), OuterRef("pk"), output_field=CharField())
    due = timezone.now() - Deadlines.load().of(Escalation.Level.SENIOR)
    late = Concern.objects.filter(~Exists(Notification.objects.filter(key=key)), answered_at=None, created_at__lte=due)
    for concern in late:
        headline = "A concern that waits for your answer is overdue."
        notify(_readers(concern), key=f"concern-overdue:{concern.pk}", headline=headline, path=reverse("concerns"))


def _readers(concern: Concern) -> QuerySet[User]:
    if concern.environment_id:
        people = overseers_of(Environment.objects.filter(pk=concern.environment_id).values("pk"))
    else:
        people = admins()
    return people.exclude(pk=concern.author_id)
