"""Counting active time. The browser says how long it was in use; the wall clock says how much of that can be true.

Ticks are too many for the audit trail: the ledger is their record.
"""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from django.db import transaction
from django.db.models import F, QuerySet, Subquery
from django.db.models.functions import Coalesce, Least
from django.utils import timezone

from accounts.models import User
from accounts.prepared import Update, insert, prepared, save
from reviews.actions.priority import unfinished_audits
from reviews.hours.rates import rate_of
from reviews.models import Assignment, Audit, Case, Item
from reviews.models.audits import Priority
from reviews.models.hours import Clock, Duty, Stint

# The most that one report earns, after a lost connection or with no script.
LONGEST_TICK = 15 * 60
# The questions after a verdict are paid too; going back to it the next day is not.
PAID_AFTER_VERDICT = timedelta(hours=1)


@dataclass(frozen=True)
class Work:
    """What time is spent on."""

    duty: Duty
    environment_id: int | None = None
    audit_id: int | None = None
    overhead: bool = False
    assignment: Assignment | None = None


TRAINING = Work(Duty.TRAINING)


def work_on_assignment(assignment: Assignment) -> Work:
    """A canary is paid as real work is, by the same statements, so that neither answers sooner."""
    case, overhead = assignment.case, assignment.canary_id is not None
    own, running = _payer_of.first(case.pk), _running_audit.first(case.environment_id)
    duty = _deciding_duty(assignment.auditor) if assignment.decisive else Duty.AUDITOR
    return Work(duty, case.environment_id, running if overhead else own, overhead, assignment)


def work_on_case(user: User, case: Case) -> Work:
    return Work(_deciding_duty(user), case.environment_id, _payer_of.first(case.pk))


def work_on_canaries(user: User, environment_id: int) -> Work:
    return Work(_deciding_duty(user), environment_id, _running_audit.first(environment_id), overhead=True)


@transaction.atomic
def count_time(*, actor: User, work: Work, seconds: int, judging: bool = False) -> None:
    """The page's report of the seconds just past. `judging`: they were spent before the verdict."""
    now, assignment = timezone.now(), work.assignment
    seconds = min(max(seconds, 0), LONGEST_TICK)
    if assignment:
        if assignment.finished_at and now - assignment.finished_at > PAID_AFTER_VERDICT:
            return
        seconds = min(seconds, _between(assignment.opened_at, now))
    seconds = _claim(_lock_clock(actor), seconds, now)
    enter_time(user=actor, work=work, seconds=seconds, at=now)
    if assignment and judging:
        _add_active_time(assignment.pk, seconds, _between(assignment.opened_at, assignment.finished_at or now))


@prepared
def _add_active_time(assignment_id: int, seconds: int, most: int) -> Update[Assignment]:
    total = Least(Coalesce("active_seconds", 0) + seconds, most)
    return Update(Assignment.objects.filter(pk=assignment_id), {"active_seconds": total})


@transaction.atomic
def count_page_load(*, actor: User, work: Work) -> None:
    """With no script, the time since the last page counts, unless it was long enough to be a break."""
    now, clock = timezone.now(), _lock_clock(actor)
    gap = _between(max(clock.counted_to, actor.last_login or actor.created_at), now)
    clock.counted_to = max(clock.counted_to, now)
    save(clock, "counted_to")
    if 0 < gap <= LONGEST_TICK:
        enter_time(user=actor, work=work, seconds=gap, at=now, estimated=True)


def count_unclocked(assignment: Assignment) -> None:
    """After a verdict or a skip on a page whose script never reported: the time since it was opened.

    It takes the assignment as it was before, so that a form sent twice earns nothing more.
    """
    if assignment.active_seconds is not None or assignment.finished_at:
        return
    now = timezone.now()
    seconds = min(_between(assignment.opened_at, now), LONGEST_TICK)
    with transaction.atomic():
        clock = _lock_clock(assignment.auditor)
        if Assignment.objects.filter(pk=assignment.pk, active_seconds=None).update(active_seconds=seconds):
            work, seconds = work_on_assignment(assignment), _claim(clock, seconds, now)
            enter_time(user=assignment.auditor, work=work, seconds=seconds, at=now, estimated=True)


def enter_time(*, user: User, work: Work, seconds: int, at: datetime, estimated: bool = False) -> None:
    """Adds to the ledger with no cap: the caller answers for the seconds."""
    day = timezone.localdate(at)
    line = vars(work) | {"user_id": user.pk, "organisation_id": user.organisation_id, "day": day}
    line |= {"assignment_id": getattr(line.pop("assignment"), "pk", None), "estimated": estimated}
    if not _add_to_line(seconds, **line):
        insert(Stint(**line, seconds=seconds, rate=rate_of(user, work.duty, day), created_at=at))


@prepared
def _add_to_line(seconds: int, **line: Any) -> Update[Stint]:
    return Update(Stint.objects.filter(**line, dispute=None), {"seconds": F("seconds") + seconds})


def _lock_clock(user: User) -> Clock:
    insert(Clock(user_id=user.pk, counted_to=user.created_at), unless_there=True)
    return _locked_clock(user)[0]


@prepared
def _locked_clock(user: User) -> QuerySet[Clock]:
    return Clock.objects.filter(user=user).select_for_update()


def _claim(clock: Clock, seconds: int, now: datetime) -> int:
    """How many of the last `seconds` nothing else has claimed, in any tab or browser."""
    start = max(clock.counted_to, now - timedelta(seconds=seconds))
    granted = _between(start, now)
    if granted:
        clock.counted_to = start + timedelta(seconds=granted)  # Not `now`, so that rounding never adds up.
    save(clock, "counted_to")
    return granted


def _between(start: datetime | None, end: datetime) -> int:
    return max(0, round((end - (start or end)).total_seconds()))


def _deciding_duty(user: User) -> Duty:
    return Duty.RESEARCHER if user.is_researcher else Duty.SENIOR


@prepared
def _payer_of(case_id: int) -> QuerySet[Case, Any]:
    """One audit pays for a shared case: the first that drew it and is still running, or else the last to stop.

    One that no audit drew is paid for by the audit that moved it up. It is one query, for a canary too.
    """
    items = Item.objects.filter(case=case_id).order_by(F("audit__stopped_at").desc(nulls_first=True), "pk")
    moved_up = Priority.objects.filter(case=case_id).order_by("pk")
    payer = Coalesce(Subquery(items.values("audit")[:1]), Subquery(moved_up.values("audit")[:1]))
    return Case.objects.filter(pk=case_id).values_list(payer, flat=True)


@prepared
def _running_audit(environment_id: int) -> QuerySet[Audit, int]:
    return unfinished_audits().filter(part__environment=environment_id).values_list("pk", flat=True)[:1]
