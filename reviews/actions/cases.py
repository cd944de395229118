"""A case's way from open to settled. Callers hold the case's lock."""

from typing import Any

from django.db import transaction
from django.db.models import OuterRef, QuerySet, Subquery
from django.urls import reverse
from django.utils import timezone

from accounts.models import User
from accounts.notifications.actions import notify
from accounts.prepared import insert, prepared, save
from accounts.trail import record
from reviews.access import escalations_for
from reviews.canaries.retiring import retire
from reviews.judgement import Judgement, pooled
from reviews.methods import consensus
from reviews.methods.calibration import voting_skill
from reviews.models import (
    Assignment,
    Calibration,
    Canary,
    Case,
    Decision,
    Escalation,
    Mode,
    Outcome,
    UnsureReason,
    Verdict,
)
from reviews.models.cases import Deadlines
from reviews.stranded import active_auditors, environments_with_untaken_cases, if_stranded, sent_up_in, stranded_in

SKIPS_BEFORE_ESCALATION = 2


def lock_cases(cases: QuerySet[Case]) -> QuerySet[Case]:
    return cases.select_for_update(no_key=True, of=["self"]).order_by("pk")


def lock_case(case_id: int) -> Case:
    [case] = _locked(case_id)
    return case


@prepared
def _locked(case_id: int) -> QuerySet[Case]:
    return lock_cases(Case.objects.filter(pk=case_id).select_related("environment", "rollout", "decision"))


@prepared
def _open_escalation(case_id: int) -> QuerySet[Escalation]:
    return Escalation.objects.filter(case=case_id, closed_at=None)


def advance(case: Case) -> None:
    """Applies the consensus rule to the votes as they stand. Safe to call at any time, and twice."""
    escalation = _open_escalation.first(case.pk)
    if case.state == Case.State.SETTLED or (escalation and escalation.raised_by_id):
        return  # Only a person can close what a person raised.
    votes = list(counted_votes(case).values())
    if case.mode == Mode.SINGLE:
        ruling = consensus.single_ruling(votes)
    else:
        ruling = consensus.panel_ruling(votes, paid=case.environment.passes(case.rollout.reward))

    match ruling:
        case consensus.Settle(outcome):
            settle(case, outcome, Decision.Basis.SINGLE if case.mode == Mode.SINGLE else Decision.Basis.CONSENSUS)
        case consensus.SendUp(reason, unanimous_for):
            escalate(case, Escalation.Reason(reason), unanimous_for=unanimous_for)
        case consensus.More(reviews):
            _ask_for(case, reviews)


def counted_votes(case: Case) -> dict[Verdict, consensus.Vote]:
    return {
        verdict: consensus.Vote(verdict.vote, voting_skill(verdict.standing or {}))
        for verdict in _counted_verdicts(case.pk, case.environment.domain_id)
    }


@prepared
def _counted_verdicts(case_id: int, domain_id: int | None) -> QuerySet[Any]:
    standing = Calibration.objects.filter(auditor=OuterRef("assignment__auditor"), domain=domain_id)
    return (
        Verdict.objects.filter(
            revision=0,
            assignment__case=case_id,
            assignment__canary=None,
            assignment__voided_by=None,
            assignment__unweighed=False,
            assignment__decisive=False,
        )
        .exclude(unsure_reason=UnsureReason.OUTSIDE_EXPERTISE)
        .select_related("assignment")
        .annotate(standing=Subquery(standing.values("counts")))
    )


def settle(
    case: Case,
    outcome: str,
    basis: Decision.Basis,
    *,
    by: User | None = None,
    grounds: Judgement | None = None,
) -> Decision:
    votes = counted_votes(case)
    grounds = grounds or pooled(list(votes), outcome)
    decision = Decision(
        case=case,
        scope_id=case.scope_id,
        outcome=outcome,
        basis=basis,
        decided_by=by,
        clauses=list(grounds.clauses),
        reason=grounds.reason,
        quotes=list(grounds.quotes),
        left_undone=grounds.left_undone,
        disclosure=grounds.disclosure,
        votes=[
            {"verdict": str(verdict.public_id), "label": vote.label, "weight": round(vote.weight, 3)}
            for verdict, vote in votes.items()
        ],
    )
    insert(decision)
    escalation = _open_escalation.first(case.pk)
    if escalation:
        _close_escalation(case)
    _move(case, Case.State.SETTLED, decision)
    if by and escalation and escalation.level == Escalation.Level.RESEARCHER:
        _tell_the_senior(escalation)
    record(by, "case.settled", case, basis=basis)
    for canary in _live_canaries(case.pk):
        if outcome == Outcome.UNCHECKED or canary.flawed != (outcome == Outcome.VIOLATES):
            retire(canary, by=by)
    return decision


@prepared
def _live_canaries(case_id: int) -> QuerySet[Canary]:
    return Canary.objects.filter(case=case_id, retired_at=None)


def basis_of(user: User) -> Decision.Basis:
    return Decision.Basis.RESEARCHER if user.is_researcher else Decision.Basis.SENIOR


def escalate(
    case: Case,
    reason: Escalation.Reason,
    *,
    by: User | None = None,
    level: Escalation.Level = Escalation.Level.SENIOR,
    note: str = "",
    unanimous_for: str = "",
) -> None:
    current = _open_escalation.first(case.pk)
    if current and current.level == Escalation.Level.RESEARCHER:
        return  # It is at the top already.
    if current and by is None:
        # The same row, so that the page a senior has open stays the right one.
        current.reason, current.unanimous_for = reason, unanimous_for
        current.save(update_fields=["reason", "unanimous_for"])
        return
    if current:
        _close_escalation(case)
    due_at = timezone.now() + Deadlines.load().of(level)
    climbed_at = current.climbed_at if current else None
    if current and (current.level == level or climbed_at):
        due_at = current.due_at  # Raising it again buys no time.
    case.escalations.create(
        level=level,
        reason=reason,
        unanimous_for=unanimous_for,
        raised_by=by,
        note=note,
        due_at=due_at,
        climbed_at=climbed_at,
    )
    _move(case, Case.State.ESCALATED)
    record(by, "case.escalated", case, level=level, reason=reason)


def dispute(case: Case, reason: Escalation.Reason, *, by: User) -> None:
    """What a researcher decided goes back to the researchers, since a senior may not overrule them."""
    to_researchers = case.decision and case.decision.basis == Decision.Basis.RESEARCHER
    escalate(case, reason, by=by, level=Escalation.Level.RESEARCHER if to_researchers else Escalation.Level.SENIOR)


def reconsider(case: Case) -> None:
    """After votes were voided. What a senior or researcher decided stands."""
    if case.decision and case.decision.decided_by_id is None:
        _move(case, Case.State.OPEN)
        record(None, "case.reopened", case)
    advance(case)


def escalate_stranded() -> None:
    """Sends up every case that no auditor is left to review, and takes back those for which one has since come."""
    for environment_id in environments_with_untaken_cases():
        stranded = set(stranded_in(environment_id, active_auditors(environment_id, timezone.now())))
        for case_id in sorted(stranded ^ set(sent_up_in(environment_id))):
            with transaction.atomic():
                advance(lock_case(case_id))


def _ask_for(case: Case, reviews: int) -> None:
    real = _real_assignments(case.pk)
    holders = [one.decisive for one in real if one.state == Assignment.State.LEASED or one.unweighed]
    case.wanted = reviews
    case.held = reviews if any(holders) else len(holders)
    save(case, "wanted", "held")

    skips = sum(one.state == Assignment.State.SKIPPED and not (one.unweighed or one.voided_by) for one in real)
    if skips >= SKIPS_BEFORE_ESCALATION:
        escalate(case, Escalation.Reason.SKIPPED)
    elif skips and case.turn is None:
        escalate(case, Escalation.Reason.OWN_SKIP, level=Escalation.Level.RESEARCHER)
    elif not holders and if_stranded(case.pk, active_auditors(case.environment_id, timezone.now())):
        level = Escalation.Level.RESEARCHER if case.turn is None else Escalation.Level.SENIOR
        escalate(case, Escalation.Reason.NO_AUDITOR, level=level)
    elif case.state == Case.State.ESCALATED:
        _close_escalation(case)
        _move(case, Case.State.OPEN)
        record(None, "case.reopened", case)


@prepared
def _real_assignments(case_id: int) -> QuerySet[Assignment, Any]:
    real = Assignment.objects.filter(case=case_id, canary=None)
    return real.values_list("state", "decisive", "unweighed", "voided_by", named=True)


def _tell_the_senior(escalation: Escalation) -> None:
    """At once, since a senior is served no canaries. An auditor waits for their batch of endings."""
    senior = escalation.raised_by
    if senior and not senior.is_researcher and escalations_for(senior).filter(pk=escalation.pk).exists():
        path = reverse("escalation", args=[escalation.public_id])
        notify([senior], key=f"decided:{escalation.pk}", headline="A case that you passed up is decided.", path=path)


def _close_escalation(case: Case) -> None:
    case.escalations.filter(closed_at=None).update(closed_at=timezone.now())


def _move(case: Case, state: Case.State, decision: Decision | None = None) -> None:
    case.state, case.decision, case.opened = state, decision, True
    save(case, "state", "decision", "opened")
