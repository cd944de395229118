"""Each line's link is a keyed hash of the line and of the link before it.

Lines are numbered as the sweep finds them, not by id, so a transaction that commits late just joins the chain late.
"""

import hmac
import logging
import re
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from django.db import connection, transaction
from django.db.models import Count, Max, Min

from accounts.models import AuditEvent
from accounts.models.trail import content_of
from accounts.secrets import keys_for

logger = logging.getLogger(__name__)

LINES_AT_A_TIME = 2000
SECONDS_A_SWEEP = 3
# The form with two numbers, which no lock on an import or a run part can collide with.
LOCK = "SELECT pg_try_advisory_xact_lock(hashtext('accounts.trail'), 0)"
LINK = """
    UPDATE accounts_auditevent SET number = new.number, link = new.link
    FROM unnest(%s::bigint[], %s::bigint[], %s::bytea[]) AS new(id, number, link) WHERE accounts_auditevent.id = new.id
"""


@dataclass(frozen=True)
class Head:
    """Vouches for every line up to its own. Noted elsewhere, it shows a cut tail or a rebuilt chain."""

    number: int
    link: bytes

    def __str__(self) -> str:
        return f"{self.number}-{self.link.hex()}"

    @classmethod
    def parse(cls, text: str) -> "Head":
        if not (found := re.fullmatch(r"([0-9]{1,18})-([0-9a-fA-F]{64})", text.strip())):
            raise ValueError(f"“{text}” is not a head: that is a line's number, a dash, and 64 letters and digits.")
        return cls(int(found[1]), bytes.fromhex(found[2]))


def current_head() -> Head | None:
    last = AuditEvent.objects.filter(number__isnull=False).order_by("-number").values_list("number", "link").first()
    return last and Head(last[0] or 0, bytes(last[1] or b""))


def extend() -> None:
    deadline = time.monotonic() + SECONDS_A_SWEEP
    while _link_some() == LINES_AT_A_TIME and time.monotonic() < deadline:
        pass


@transaction.atomic
def _link_some() -> int:
    with connection.cursor() as cursor:
        cursor.execute(LOCK)
        if not cursor.fetchone()[0]:
            return 0  # Another sweep is at it.
        # Sorted here: asked for in order of id, PostgreSQL would walk through all the chained lines first.
        waiting = sorted(AuditEvent.objects.filter(number=None).order_by("number")[:LINES_AT_A_TIME], key=_id)
        if not waiting:
            return 0
        key, head, heads = keys_for("trail.link")[0], current_head() or Head(0, b""), []
        for event in waiting:
            head = Head(head.number + 1, _link(key, head.link, head.number + 1, content_of(event)))
            heads.append(head)
        cursor.execute(LINK, [[*map(_id, waiting)], [one.number for one in heads], [one.link for one in heads]])
    # As numbers, since the log withholds text.
    told = ("The audit trail's head is %d-%064x", head.number, int.from_bytes(head.link))
    transaction.on_commit(lambda: logger.info(*told))
    return len(waiting)


def faults(noted: Sequence[Head] = ()) -> Iterator[str]:
    """Everything that is wrong with the trail, in words. It reads every line, and may run beside the sweep."""
    line_keys, link_keys = keys_for("trail.line"), keys_for("trail.link")
    last = Head(0, b"")
    for event in AuditEvent.objects.order_by("number", "pk").iterator(LINES_AT_A_TIME):  # Those not yet chained last.
        content, number, link = content_of(event), event.number, bytes(event.link or b"")
        signed = bytes(event.signature or b"") in (hmac.digest(key, content, "sha256") for key in line_keys)
        if number is None:
            if not signed:
                yield f"The row with id {event.pk}, not yet chained, was inserted or changed from outside."
            continue
        follows = number == last.number + 1
        if not follows:
            yield _gap(last.number + 1, number - 1)
        linked = follows and link in (_link(key, last.link, number, content) for key in link_keys)
        if not signed and linked:
            yield f"Line {number} was inserted or changed from outside before it was chained."
        elif not signed:
            yield f"Line {number} was changed or inserted."
        elif follows and not linked:
            yield f"Line {number} does not follow from the line before it: one of them was moved, replaced or inserted."
        last = Head(number, link)
    yield from _copies()
    for head in noted:
        if head.number > last.number:
            yield f"The chain ends at line {last.number}, but a head was noted at line {head.number}: its end was cut."
        elif not AuditEvent.objects.filter(number=head.number, link=head.link).exists():
            yield f"Line {head.number} is not the one that was noted: the chain was cut or rebuilt."


def _copies() -> Iterator[str]:
    """A copy has a true signature. The time in it is to the microsecond, so no two real lines share one."""
    signed = AuditEvent.objects.filter(signature__isnull=False).values("signature")
    for same in signed.annotate(rows=Count("pk"), first=Min("pk"), last=Max("pk")).filter(rows__gt=1):
        yield f"The row with id {same['last']} is an inserted copy of the row with id {same['first']}."


def _gap(first: int, last: int) -> str:
    if first > last:
        return f"Line {last + 1} is out of place."
    return f"Line {first} was deleted." if first == last else f"Lines {first} to {last} were deleted."


def _link(key: bytes, before: bytes, number: int, content: bytes) -> bytes:
    return hmac.digest(key, b"%b:%d:%b" % (before, number, content), "sha256")


def _id(event: AuditEvent) -> int:
    return event.pk
