"""The clock on each escalation: who is told, when it climbs, and the reminders at the top."""

from collections.abc import Collection
from datetime import timedelta

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import F, Q, QuerySet
from django.urls import reverse
from django.utils import timezone

from accounts.access import admins
from accounts.actions.rules import check_admin, lock_site
from accounts.models import User
from accounts.notifications.actions import notify
from accounts.trail import record
from reviews.access import inbox_of, overseers_of
from reviews.models import Escalation
from reviews.models.cases import Deadlines

LONGEST_HOURS = 24 * 30
BETWEEN_REMINDERS = timedelta(days=1)
WITH_SENIORS = Q(level=Escalation.Level.SENIOR, climbed_at=None)


def open_escalations() -> QuerySet[Escalation]:
    return Escalation.objects.filter(closed_at=None)


def overdue_at_the_top() -> QuerySet[Escalation]:
    return open_escalations().filter(~WITH_SENIORS, due_at__lte=timezone.now())


@transaction.atomic
def set_deadlines(*, actor: User, senior_hours: int, researcher_hours: int) -> None:
    """Cases that are already waiting move with them."""
    check_admin(actor)
    if not all(1 <= hours <= LONGEST_HOURS for hours in (senior_hours, researcher_hours)):
        raise ValidationError(f"A deadline must be between 1 and {LONGEST_HOURS} hours.")
    lock_site()
    deadlines = Deadlines.load()
    shifts = [senior_hours - deadlines.senior_hours, researcher_hours - deadlines.researcher_hours]
    if not any(shifts):
        return
    for level, hours in zip([WITH_SENIORS, ~WITH_SENIORS], shifts, strict=True):
        open_escalations().filter(level).update(due_at=F("due_at") + timedelta(hours=hours))
    deadlines.senior_hours, deadlines.researcher_hours = senior_hours, researcher_hours
    deadlines.save()
    record(actor, "deadlines.changed", deadlines, senior_hours=senior_hours, researcher_hours=researcher_hours)


@transaction.atomic
def climb_overdue() -> None:
    """It stays the same row, so that a senior who has it open can still decide it."""
    now = timezone.now()
    if not (late := _claim(open_escalations().filter(WITH_SENIORS, due_at__lte=now))):
        return
    due_at = now + Deadlines.load().of(Escalation.Level.RESEARCHER)
    Escalation.objects.filter(pk__in=late).update(climbed_at=now, due_at=due_at, announced=True)
    for escalation in Escalation.objects.filter(pk__in=late).select_related("case"):
        record(None, "case.climbed", escalation.case)
    headline = "A case is past the seniors' deadline, and is now with the researchers too."
    notify(_who_has(late), key=f"climbed:{max(late)}", headline=headline, path=reverse("escalations"))


@transaction.atomic
def announce_new() -> None:
    if not (new := _claim(open_escalations().filter(announced=False))):
        return
    Escalation.objects.filter(pk__in=new).update(announced=True)
    key = f"escalations:{timezone.now().isoformat()}"
    notify(_who_has(new), key=key, headline="A case is waiting for your decision.", path=reverse("escalations"))


@transaction.atomic
def remind() -> None:
    """There is no level above the researchers, so they and the admins hear of it daily."""
    now = timezone.now()
    if not (late := _claim(overdue_at_the_top().exclude(reminded_at__gt=now - BETWEEN_REMINDERS))):
        return
    Escalation.objects.filter(pk__in=late).update(reminded_at=now)
    today = timezone.localdate(now)
    headline = "A case that waits for your decision is overdue."
    notify(_who_has(late), key=f"overdue:{today}", headline=headline, path=reverse("escalations"))
    headline = "A case is past the researchers' deadline."
    notify(admins(), key=f"overdue-at-the-top:{today}", headline=headline, path=reverse("deadlines"))


def _claim(escalations: QuerySet[Escalation]) -> list[int]:
    """A row that is being decided, or that another sweep has, is left for the next sweep."""
    return list(escalations.select_for_update(no_key=True, skip_locked=True).values_list("pk", flat=True))


def _who_has(ids: Collection[int]) -> list[User]:
    people = overseers_of(Escalation.objects.filter(pk__in=ids).values("case__environment"))
    return [person for person in people.filter(is_simulated=False) if inbox_of(person).filter(pk__in=ids).exists()]
