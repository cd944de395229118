"""Settling what trainers read. Every update here starts from `pending`, so no outcome is ever replaced.

Whoever changes an environment's bugs or reports holds its lock.
"""

from django.db import transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from accounts.trail import record
from findings.register.models import State as FindingState
from lifecycle.bugs.models import Bug, BugReport, Status
from scopes.actions.rules import lock_unchecked


def apply_defaults(reports: QuerySet[BugReport]) -> None:
    """Every reader calls this first, so the deadline holds with no worker running."""
    overdue = BugReport.objects.filter(status=Status.PENDING, deadline__lte=timezone.now())
    for environment_id in sorted(set((reports & overdue).values_list("environment", flat=True))):
        with transaction.atomic():
            environment = lock_unchecked(environment_id)
            if count := overdue.filter(environment=environment).update(status=F("default"), by_default=True):
                record(None, "environment.bug_reports_timed_out", environment, reports=count)


def settle(reports: QuerySet[BugReport], status: str) -> None:
    apply_defaults(reports)
    reports.filter(status=Status.PENDING).update(status=status)


def is_fixed(bug: Bug) -> bool:
    """For as long as its finding stays verified, or where a judge said so of a bug that has none."""
    if bug.finding is None:
        return bug.state == Bug.State.ALREADY_FIXED
    return bug.state in (Bug.State.UPHELD, Bug.State.ALREADY_FIXED) and bug.finding.state == FindingState.VERIFIED


def status_on_joining(bug: Bug) -> str:
    if is_fixed(bug):
        return Status.ALREADY_FIXED
    return Status.PENDING if bug.state == Bug.State.WAITING else bug.state
