"""Checking the chain, and what the admin's page says of it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import timedelta

from django.db.models import Count, Min
from django.utils import timezone

from accounts.models import AuditEvent, Site
from accounts.trail.chain import Head, current_head, faults
from accounts.trail.lines import record

OVERDUE = timedelta(minutes=5)


@dataclass(frozen=True)
class ChainState:
    head: Head | None
    waiting: int
    is_overdue: bool
    last_check: AuditEvent | None


def check(noted: Sequence[Head] = (), tell: Callable[[str], None] = lambda fault: None) -> tuple[Head | None, int]:
    """The head up to which it looked, and how many faults it found. The outcome enters the trail."""
    head, found = current_head(), 0
    for fault in faults(noted):
        found += 1
        tell(fault)
    record(None, "trail.verified", Site.load(), lines=head.number if head else 0, faults=found, noted_heads=len(noted))
    return head, found


def chain_state() -> ChainState:
    waiting = AuditEvent.objects.filter(number=None).aggregate(count=Count("pk"), since=Min("at"))
    is_overdue = bool(waiting["since"]) and waiting["since"] < timezone.now() - OVERDUE
    last_check = AuditEvent.objects.filter(kind="trail.verified").order_by("at").last()
    return ChainState(current_head(), waiting["count"], is_overdue, last_check)
