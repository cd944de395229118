"""The two kinds of evidence that verify a finding."""

from collections.abc import Mapping

from django.core.exceptions import ValidationError
from django.db import transaction

from accounts.models import User
from findings.register import reaudit, regression
from findings.register.actions.history import log, tell
from findings.register.actions.rules import check_unresolved, lock
from findings.register.actions.sets import catch_up
from findings.register.models import Check, Finding, Fix, State
from findings.register.regression import Result, rollouts
from reviews.models import Audit


@transaction.atomic
def send_scores(*, actor: User, finding: Finding, scores: Mapping[str, float | None]) -> Check:
    """Verifies the finding if nothing stands in the way, and reopens a verified one whose flaw is back."""
    finding = lock(actor, finding)
    environment = finding.environment
    if finding.state == State.DISMISSED:
        raise ValidationError("This finding was dismissed. It must be reopened before it can be checked.")
    if environment.pass_mark is None:
        raise ValidationError("This environment has no pass mark to compare with. A researcher sets one in Settings.")
    catch_up(actor, finding)  # Or scores on an old download would pass over the newer evidence.
    rows, obstacles = regression.compare(finding, scores)
    version = environment.current_version().number
    fields = {"rows": rows, "obstacles": obstacles, "version": version, "pass_mark": environment.pass_mark}
    latest = finding.checks.order_by("pk").last()
    is_repeat = all(getattr(latest, name, None) == value for name, value in fields.items())
    if latest and is_repeat:
        if obstacles or finding.state == State.VERIFIED:
            return latest
        raise ValidationError(
            "The finding was reopened after these same scores, so they cannot verify it again. Save the new repair "
            "as a version, then send its scores."
        )

    check = finding.checks.create(**fields)
    counts = regression.counts_of(check)
    note = " · ".join(f"{result.label}: {count:,}" for result, count in counts.items() if count)
    is_wrong = counts[Result.STILL_WRONG] or counts[Result.BROKE]
    if not obstacles and finding.state != State.VERIFIED:
        finding.state, finding.fix = State.VERIFIED, Fix.GRADER
        entry = log(actor, finding, "verified", f"Sent scores that verify it, at version {version}", note)
        tell(entry, "A finding was verified.")
    elif is_wrong and finding.state == State.VERIFIED and finding.fix == Fix.GRADER:
        finding.state = State.OPEN
        tell(log(actor, finding, "reopened", "Sent scores that reopen it", note), "A verified finding is open again.")
    else:
        log(actor, finding, "checked", "Sent scores", note)
    return check


@transaction.atomic
def verify_by_audit(*, actor: User, finding: Finding, audit: Audit) -> None:
    finding = lock(actor, finding, judging=True)
    if finding.state == State.VERIFIED:
        return
    check_unresolved(finding)
    if not reaudit.audits_since(finding).filter(pk=audit.pk).exists():
        raise ValidationError("Choose an audit of this environment that began after the finding was opened.")
    if obstacle := reaudit.obstacle_to(finding, audit):
        raise ValidationError(obstacle)
    finding.state = State.VERIFIED
    note = f"It did not show in a sample of {rollouts(audit.items.count())}. A rare flaw can escape a sample."
    entry = log(actor, finding, "verified", "Verified it by a new audit", f"{note}\nAudit {audit.public_id}")
    tell(entry, "A finding was verified.")
