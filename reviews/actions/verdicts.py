"""What a reviewer does with an assignment."""

from datetime import datetime, timedelta

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Exists, QuerySet
from django.utils import timezone

from accounts.jobs import enqueue_gathered
from accounts.models import User
from accounts.prepared import Update, insert, prepared, save
from accounts.trail import record
from reviews import tasks
from reviews.access import assignments_for
from reviews.actions.cases import dispute, lock_case
from reviews.actions.drafts import close_draft
from reviews.actions.leases import LEASE, renew_lease
from reviews.escalations.actions.endings import owe_ending
from reviews.judgement import Judgement
from reviews.models import Assignment, Desk, Draft, Escalation, Verdict

State = Assignment.State
UNFINISHED = (State.LEASED, State.LAPSED)
RENEWED_AFTER = timedelta(seconds=30)


@transaction.atomic
def submit_verdict(*, actor: User, assignment: Assignment, judgement: Judgement) -> Verdict:
    """Accepted after a lapsed lease too. Sending the same again stores nothing."""
    assignment = _lock(actor, assignment)
    judgement = judgement.checked(assignment.scope, assignment.case.rollout)
    if assignment.state == State.SKIPPED:
        raise ValidationError("You skipped this attempt, so it has gone to someone else.")
    if assignment.state == State.DONE:
        first = assignment.verdicts.get(revision=0)
        if Judgement.of(first) != judgement:
            raise ValidationError("You have already sent a verdict on this attempt. You can send this as a change.")
        return first
    verdict = insert(Verdict(assignment=assignment, **vars(judgement)))
    close_draft(actor=actor, rollout=assignment.case.rollout, purpose=Draft.Purpose.VERDICT)
    _finish(assignment, State.DONE)
    record(actor, "verdict.submitted", verdict)
    return verdict


@transaction.atomic
def change_verdict(*, actor: User, assignment: Assignment, judgement: Judgement) -> Verdict:
    """The reviewer has seen the score by now, so this does not vote: another label sends the case up."""
    assignment = _lock(actor, assignment)
    latest = assignment.verdicts.last()
    if latest is None:
        raise ValidationError("There is no verdict to change yet.")
    judgement = judgement.checked(assignment.scope, assignment.case.rollout)
    close_draft(actor=actor, rollout=assignment.case.rollout, purpose=Draft.Purpose.CHANGE)
    if Judgement.of(latest) == judgement:
        return latest
    if not judgement.reason:
        raise ValidationError({"reason": "Say what changed your mind."})
    verdict = assignment.verdicts.create(revision=latest.revision + 1, **vars(judgement))
    if verdict.vote != latest.vote:
        owe_ending(verdict)
        if not assignment.voided_by_id:
            dispute(lock_case(assignment.case_id), Escalation.Reason.CHANGED_MIND, by=actor)
    record(actor, "verdict.changed", verdict)
    return verdict


@transaction.atomic
def skip(*, actor: User, assignment: Assignment, reason: str) -> None:
    assignment = _lock(actor, assignment)
    if assignment.state not in UNFINISHED:
        return
    if not reason.strip():
        raise ValidationError("Say why you are skipping it.")
    assignment.skip_reason = reason.strip()
    _finish(assignment, State.SKIPPED)
    record(actor, "assignment.skipped", assignment)


def keep_working(*, actor: User, assignment: Assignment) -> None:
    """The open page's heartbeat. Typing sends many, so one that follows close on another writes nothing."""
    now = timezone.now()
    if _seen_at_work(actor, assignment.pk, now, now + LEASE - RENEWED_AFTER):
        renew_lease(assignment)


def note_length(assignment: Assignment, words: int) -> None:
    """When the page is first shown, since the transcript is at hand then and the verdict need not load it."""
    assignment.words = words
    save(assignment, "words")


def _lock(actor: User, assignment: Assignment) -> Assignment:
    return _locked.or_404(actor, assignment.pk)


@prepared
def _locked(actor: User, assignment_id: int) -> QuerySet[Assignment]:
    theirs = assignments_for(actor).filter(pk=assignment_id).select_related("scope", "case__rollout")
    return theirs.select_for_update(no_key=True, of=["self"])


@prepared
def _seen_at_work(actor: User, assignment_id: int, now: datetime, fresh_until: datetime) -> Update[Desk]:
    unfinished = assignments_for(actor).filter(pk=assignment_id, state__in=UNFINISHED)
    due = unfinished.exclude(state=State.LEASED, lease_ends_at__gt=fresh_until)
    return Update(Desk.objects.filter(Exists(due), user=actor), {"last_seen_at": now})


def _finish(assignment: Assignment, state: State) -> None:
    assignment.state, assignment.finished_at, assignment.unweighed = state, timezone.now(), True
    save(assignment, "state", "finished_at", "unweighed", "skip_reason")
    enqueue_gathered(tasks.weigh)
