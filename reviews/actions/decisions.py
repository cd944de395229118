"""What a senior or researcher does with a case."""

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import QuerySet

from accounts.access import require
from accounts.models import User
from accounts.prepared import prepared
from accounts.trail import record
from reviews.access import escalations_for
from reviews.actions.cases import basis_of, escalate, lock_case, settle
from reviews.actions.drafts import close_draft
from reviews.actions.rulings import make_ruling
from reviews.canaries.actions import CANARY_OUTCOMES, add_to_pool
from reviews.judgement import Judgement
from reviews.models import Decision, Draft, Escalation, Outcome

MOVED_ON = "This case was decided or moved on while you were reading it. Nothing was changed."


@transaction.atomic
def decide(
    *,
    actor: User,
    escalation: Escalation,
    judgement: Judgement,
    keep_as_canary: bool = False,
    ruling: str = "",
    ruling_clause: str = "",
) -> Decision:
    case = lock_case(escalation.case_id)
    escalation = _theirs.or_404(actor, escalation.pk)
    judgement = judgement.checked(case.scope, case.rollout, Outcome.values)
    if escalation.closed_at:
        if case.decision and (case.decision.decided_by, case.decision.outcome) == (actor, judgement.label):
            return case.decision  # A double click.
        raise ValidationError(MOVED_ON)
    if keep_as_canary and judgement.label not in CANARY_OUTCOMES:
        raise ValidationError("An incomplete record has no known answer, so it cannot be a canary.")
    if ruling.strip():
        make_ruling(actor=actor, rollout=case.rollout, scope=case.scope, clause=ruling_clause, text=ruling)
    close_draft(actor=actor, rollout=case.rollout, purpose=Draft.Purpose.DECISION)
    decision = settle(case, judgement.label, basis_of(actor), by=actor, grounds=judgement)
    if keep_as_canary:
        add_to_pool(actor, case)
    return decision


@transaction.atomic
def pass_up(*, actor: User, escalation: Escalation, note: str) -> None:
    case = lock_case(escalation.case_id)
    escalation = _theirs.or_404(actor, escalation.pk)
    if not note.strip():
        raise ValidationError("Say what the researcher needs to decide.")
    if escalation.closed_at:
        if case.escalations.filter(closed_at=None, raised_by=actor, note=note.strip()).exists():
            return  # A double click.
        raise ValidationError(MOVED_ON)
    escalate(case, Escalation.Reason.PASSED_UP, by=actor, level=Escalation.Level.RESEARCHER, note=note.strip())


@transaction.atomic
def step_aside(*, actor: User, escalation: Escalation) -> None:
    """It is outside this senior's expertise. The other seniors keep it; with none left, the researchers get it."""
    require(not actor.is_researcher)
    case = lock_case(escalation.case_id)
    escalation = _theirs.or_404(actor, escalation.pk)
    if escalation.closed_at or escalation.stepped_aside.contains(actor):
        return
    escalation.stepped_aside.add(actor)
    escalation.announced = False
    escalation.save(update_fields=["announced"])
    record(actor, "case.rerouted", case)


@prepared
def _theirs(actor: User, escalation_id: int) -> QuerySet[Escalation]:
    return escalations_for(actor).filter(pk=escalation_id)
