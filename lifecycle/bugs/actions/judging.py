"""What people do about bug reports."""

from collections.abc import Sequence

from django.core.exceptions import ValidationError
from django.db import transaction
from django.shortcuts import get_object_or_404

from accounts.access import require
from accounts.models import User
from accounts.trail import record
from findings.register.actions import open_finding
from findings.register.models import Kind, Severity
from findings.register.models import State as FindingState
from lifecycle.bugs.access import claim_first, first_report, judgeable_bugs, showable_reports
from lifecycle.bugs.actions import freezing
from lifecycle.bugs.actions.duplicates import next_number
from lifecycle.bugs.actions.filing import ask_for_judges
from lifecycle.bugs.actions.outcomes import settle, status_on_joining
from lifecycle.bugs.models import Bug, BugReport
from reviews.actions.offers import lock_desk
from reviews.models import Showing
from scopes.actions.rules import lock_unchecked

State = Bug.State
VERDICTS = (State.UPHELD, State.REJECTED, State.ALREADY_FIXED)


@transaction.atomic
def judge(*, actor: User, bug: Bug, verdict: str, note: str = "", seen: str = State.WAITING) -> None:
    """Decides the bug and its pending reports. `seen` is the state that the judge saw.

    A late or changed decision acts on the finding, the freeze and later duplicates, but on no outcome already given.
    """
    bug, note = _lock(actor, bug), note.strip()
    if verdict not in VERDICTS:
        raise ValidationError("Say whether the score was too high.")
    if bug.state == verdict:
        if note and not bug.judgements.filter(judge=actor, note=note).exists():
            _log(actor, bug, "noted", note)
        return
    if bug.state != seen or bug.state == State.MERGED:
        raise ValidationError(f"Someone has just dealt with this. It now stands as “{bug.get_state_display()}”.")
    if bug.state != State.WAITING and not note:
        raise ValidationError("Say in the note why you are changing the decision.")
    if not (first := first_report(actor, bug)):
        raise ValidationError("Finish your own review of this attempt first.")
    if bug.state == State.UPHELD:
        _overturn(bug)
    bug.state, bug.unseen = verdict, 0
    if verdict == State.UPHELD:
        _uphold(bug, first, note)
    _log(actor, bug, "judged", note)
    settle(bug.reports.all(), verdict)
    freezing.lift_if_none_waits(bug.environment)


@transaction.atomic
def merge(*, actor: User, bug: Bug, into: Bug) -> None:
    """Its reports take the other's decision, now or when that is made. So do later ones in the same words."""
    bug, into = _lock(actor, bug), _lock(actor, into)
    if bug.merged_into_id == into.pk:
        return
    if into == bug or into.environment_id != bug.environment_id or into.state == State.MERGED:
        raise ValidationError("Choose another bug of this environment, and one that has not been merged itself.")
    if bug.state != State.WAITING:
        raise ValidationError(f"Only a waiting bug can be merged. This one stands as “{bug.get_state_display()}”.")
    settle(bug.reports.all(), status_on_joining(into))
    bug.reports.update(bug=into)
    Bug.objects.filter(merged_into=bug).update(merged_into=into)
    bug.state, bug.merged_into = State.MERGED, into
    _log(actor, bug, "merged", f"Merged into bug {into.number}.")
    freezing.lift_if_none_waits(bug.environment)


@transaction.atomic
def split(*, actor: User, report: BugReport) -> Bug:
    """Gives a report a decision of its own, together with any in the same words that differ from the bug's."""
    bug = _lock(actor, report.bug)
    report = BugReport.objects.select_related("rollout").get(pk=report.pk)
    if report.bug_id != bug.pk:
        return report.bug  # A double click.
    if report == claim_first(bug.reports.all(), bug).first():
        if bug.reports.count() == 1:
            return bug
        raise ValidationError("This is the report that the others are compared with. Split those off instead.")
    moving = bug.reports.filter(pk=report.pk) if report.text == bug.claim else bug.reports.filter(text=report.text)
    own = bug.environment.bugs.create(
        number=next_number(bug.environment),
        version_id=report.rollout.environment_version_id,
        claim=report.text,
        score=report.rollout.reward,
    )
    moving.update(bug=own)
    Bug.objects.filter(merged_into=bug, claim=report.text).update(merged_into=own)
    _log(actor, own, "split", f"Split from bug {bug.number}.")
    ask_for_judges(bug.environment)
    return own


@transaction.atomic
def show(*, actor: User, reports: Sequence[BugReport]) -> list[BugReport]:
    """Those that this person may see with their scores. No audit will serve them these rollouts afterwards."""
    lock_desk(actor)  # Dispatch takes the same lock.
    allowed = set(showable_reports(actor).filter(pk__in=[one.pk for one in reports]).values_list("pk", flat=True))
    shown = [report for report in reports if report.pk in allowed]
    for report in [] if actor.is_researcher else shown:
        if not Showing.objects.filter(viewer=actor, rollout=report.rollout_id).exists():
            Showing.objects.create(viewer=actor, rollout_id=report.rollout_id, number=1)
            record(actor, "bugreport.seen", report)
    return shown


def _lock(actor: User, bug: Bug) -> Bug:
    require(judgeable_bugs(actor).filter(pk=bug.pk).exists())
    environment = lock_unchecked(bug.environment_id)
    return get_object_or_404(environment.bugs, pk=bug.pk)


def _uphold(bug: Bug, evidence: BugReport, note: str) -> None:
    """Only the rollout that the judge was asked about is evidence: a duplicate may be false."""
    earlier = bug.follows.finding if bug.follows else None
    if earlier and not earlier.is_resolved:
        bug.finding = earlier
        if bug.version != bug.environment.current_version():
            return  # The fix for it may be on its way through the steps.
    else:
        bug.finding = open_finding(
            actor=None,
            environment=bug.environment,
            key=f"bug:{bug.public_id}:{bug.judgements.count()}",
            title=f"The grader paid more than the work deserved, as a model reported (bug {bug.number})",
            kind=Kind.TOO_LENIENT,
            severity=Severity.HIGH,
            fix_note=note,
            evidence=[evidence.rollout],
            should_pass=False,
        )
    freezing.on_upholding(bug.environment, bug)


def _overturn(bug: Bug) -> None:
    finding = bug.finding
    assert finding
    if not finding.bugs.filter(state=State.UPHELD).exclude(pk=bug.pk).exists():
        if not finding.is_resolved:
            raise ValidationError(
                f"Finding {finding.number} rests on this decision. A researcher or the lead auditor must dismiss it "
                "first."
            )
        if finding.state == FindingState.DISMISSED:
            freezing.on_overturning(bug.environment, bug)
    bug.finding = None


def _log(actor: User, bug: Bug, verb: str, note: str) -> None:
    """Saves the bug too, so that it never changes without a line of history."""
    bug.save()
    bug.judgements.create(judge=actor, state=bug.state, note=note)
    record(actor, f"bug.{verb}", bug, state=bug.state)
