from django.core.exceptions import ValidationError
from django.db import transaction

from accounts.access import require
from accounts.jobs import enqueue
from accounts.models import User
from accounts.trail import record
from reviews import tasks
from reviews.actions.cases import lock_case
from reviews.actions.draws import line_up
from reviews.models import Case
from rollouts.models import Rollout, RunPart
from scopes.access import may
from scopes.actions import ensure_scope


@transaction.atomic
def send_to_review(*, actor: User, rollout: Rollout) -> Case:
    """To the front of the panel's line. It enters an estimate only if an audit's own draw reaches it."""
    environment = rollout.part.environment
    require(may(actor, environment) and RunPart.objects.filter(pk=rollout.part_id).exists())
    scope = ensure_scope(actor=actor, environment=environment)
    case, _ = Case.objects.get_or_create(rollout=rollout, defaults={"environment": environment, "scope": scope})
    case = lock_case(case.pk)
    if case.state != Case.State.OPEN:
        raise ValidationError("This rollout has already been reviewed.")
    if not case.picked:
        this = Case.objects.filter(pk=case.pk)
        this.update(picked=True)
        line_up(this)
        record(actor, "case.sent_to_review", case)
        enqueue(tasks.fill_queues)
    return case
