"""Keeping an opened assignment for its reviewer, and giving it up when they have left."""

from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from accounts.models import User
from accounts.prepared import Update, prepared
from reviews.actions.cases import advance, lock_case
from reviews.models import Assignment, Case
from reviews.waiting import work_for

LEASE = timedelta(minutes=10)

State = Assignment.State


def renew_lease(assignment: Assignment) -> None:
    """A lapsed lease is taken up again if its case still needs the review. The caller is not told which."""
    ends_at = timezone.now() + LEASE
    if _extend(assignment.pk, ends_at):
        return
    this = Assignment.objects.filter(pk=assignment.pk)
    with transaction.atomic():
        if not this.select_for_update(no_key=True).filter(state=State.LAPSED).exists():
            return
        case = lock_case(assignment.case_id)
        has_room = case.state == Case.State.OPEN and (
            case.held == 0 if assignment.decisive else case.held < case.wanted
        )
        may_work = assignment.auditor.is_researcher or case.environment_id in work_for(assignment.auditor).environments
        if may_work and (assignment.canary_id or has_room):
            this.update(state=State.LEASED, lease_ends_at=ends_at)
            advance(case)


@prepared
def _extend(assignment_id: int, ends_at: datetime) -> Update[Assignment]:
    return Update(Assignment.objects.filter(pk=assignment_id, state=State.LEASED), {"lease_ends_at": ends_at})


def expire_leases(except_of: User | None = None) -> None:
    now = timezone.now()
    for pk, case_id in _overdue_cases(now, except_of):
        with transaction.atomic():
            if _overdue(now).filter(pk=pk).update(state=State.LAPSED):
                advance(lock_case(case_id))


def _overdue(now: datetime) -> QuerySet[Assignment]:
    return Assignment.objects.filter(state=State.LEASED, lease_ends_at__lt=now)


@prepared
def _overdue_cases(now: datetime, except_of: User | None) -> QuerySet[Assignment, tuple[int, int]]:
    overdue = _overdue(now).values_list("pk", "case")
    return overdue.exclude(auditor=except_of) if except_of else overdue
