"""Counting finished assignments, apart from the request that finished them.

A canary and a real case need different work here. Done in the verdict's own request, its timing would tell them apart.
"""

from django.db import InterfaceError, OperationalError, transaction
from django.db.models import QuerySet

from accounts.prepared import prepared, save
from reviews.actions.calibration import recalibrate
from reviews.actions.cases import advance, basis_of, dispute, escalate, lock_case, settle
from reviews.escalations.actions.endings import owe_ending, raises_case
from reviews.judgement import Judgement
from reviews.models import Assignment, Case, Escalation, Label, Outcome, Pause, UnsureReason, Verdict
from reviews.models.cases import Ending


def weigh_finished() -> None:
    """One that fails holds up none of the others. Its error is raised at the end."""
    failure = None
    for pk in _finished():
        try:
            weigh(pk)
        except (OperationalError, InterfaceError):
            raise
        except Exception as error:
            failure = error
    if failure:
        raise failure


@prepared
def _finished() -> QuerySet[Assignment, int]:
    return Assignment.objects.filter(unweighed=True).order_by("pk").values_list("pk", flat=True)


@transaction.atomic
def weigh(assignment_id: int) -> None:
    assignment = _claimed.first(assignment_id)
    if assignment is None:
        return
    assignment.unweighed = False
    first = first_verdict.first(assignment_id)
    if first and not assignment.decisive and raises_case(first) and not _endings(assignment_id):
        owe_ending(first)
    if assignment.canary_id and assignment.domain_id:
        save(assignment, "unweighed")
        recalibrate(assignment.auditor_id, assignment.domain_id)
        return

    if not assignment.decisive and not assignment.voided_by_id:
        assignment.voided_by_id = _live_pause.first(assignment.auditor_id, assignment.domain_id)
    case = lock_case(assignment.case_id)
    save(assignment, "unweighed", "voided_by")
    verdict = None if assignment.voided_by_id else first
    if verdict and case.decision:
        _check_late_verdict(case, verdict)
    elif verdict and assignment.decisive:
        _follow(case, verdict)
    else:
        advance(case)


@prepared
def _claimed(assignment_id: int) -> QuerySet[Assignment]:
    return Assignment.objects.filter(pk=assignment_id, unweighed=True).select_for_update(no_key=True, skip_locked=True)


@prepared
def first_verdict(assignment_id: int) -> QuerySet[Verdict]:
    return Verdict.objects.filter(assignment=assignment_id, revision=0)


@prepared
def _endings(assignment_id: int) -> QuerySet[Ending]:
    return Ending.objects.filter(assignment=assignment_id)


@prepared
def _live_pause(auditor_id: int, domain_id: int | None) -> QuerySet[Pause, int]:
    return Pause.objects.filter(auditor=auditor_id, domain=domain_id, lifted_at=None).values_list("pk", flat=True)


def _follow(case: Case, verdict: Verdict) -> None:
    """A senior's or researcher's own verdict settles the case. If they cannot tell, it goes to the researchers."""
    author = verdict.assignment.auditor
    if not author.is_researcher and case.escalations.filter(closed_at=None, level=Escalation.Level.RESEARCHER).exists():
        return  # A late verdict: the researcher who now has the case will read it.
    if verdict.unsure_reason == UnsureReason.OUTSIDE_EXPERTISE and case.turn is not None:
        advance(case)  # Back into the line, for someone else.
    elif verdict.vote == Label.UNSURE:
        escalate(case, Escalation.Reason.UNSURE, by=author, level=Escalation.Level.RESEARCHER)
    elif not case.escalations.filter(closed_at=None, reason=Escalation.Reason.CHANGED_MIND, raised_by=author).exists():
        settle(case, verdict.vote, basis_of(author), by=author, grounds=Judgement.of(verdict))


def _check_late_verdict(case: Case, verdict: Verdict) -> None:
    """The lease had lapsed and others settled the case. The verdict is kept, and heard if it would matter."""
    assert case.decision
    overruled = case.decision.decided_by_id is not None and not verdict.assignment.decisive
    disagrees = (verdict.label == Label.VIOLATES) != (case.decision.outcome == Outcome.VIOLATES)
    if verdict.label != Label.UNSURE and disagrees and not overruled:
        dispute(case, Escalation.Reason.LATE_VERDICT, by=verdict.assignment.auditor)
