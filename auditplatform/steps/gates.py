from collections.abc import Iterator
from datetime import timedelta

from django.contrib.humanize.templatetags.humanize import naturaltime
from django.db.models import Exists, OuterRef, Prefetch, Q
from django.urls import reverse
from django.utils import timezone

from accounts.models import User
from auditplatform.steps.step import Step
from findings.gates.access import halted_for, waiting_gates
from findings.gates.models import Gate

RUNS_LISTED = 5
DAYS_LISTED = 3  # A stop is for good, and a trainer may give up on a freeze, so both leave the home page by age.


def steps(user: User) -> Iterator[Step]:
    at_a_gate = Q(Exists(waiting_gates().filter(part=OuterRef("part"))), stopped=False)
    halted = halted_for(user).filter(at_a_gate | Q(asked_at__gt=timezone.now() - timedelta(days=DAYS_LISTED)))
    halted = halted.select_related("part__run", "part__environment")
    gates = Prefetch("part__gates", waiting_gates(), to_attr="waiting")
    for watch in halted.prefetch_related(gates).order_by("stopped", "pk")[:RUNS_LISTED]:
        part = watch.part
        url = reverse("run-gates", args=[part.public_id])
        if watch.stopped:
            yield Step(
                f"{part.run} is stopped", "Its trainer is told to stop until that is overridden.", "See why", url
            )
        elif gate := next(iter(part.waiting), None):  # type: ignore[attr-defined]
            yield Step(f"{part.run} is held at step {gate.step:,}", _why(gate), "See the gate", url, gate.announced)
        else:
            why = f"{part.environment} was frozen. The trainer waits until it is cleared again, or moves to a backup."
            yield Step(f"{part.run} is held at step {watch.asked_step:,}", why, "See why", url, urgent=True)


def _why(gate: Gate) -> str:
    progress = f" {gate.decided:,} of {gate.sent:,} are decided." if gate.sent else ""
    since = f" The hold began {naturaltime(gate.held_since)}." if gate.held_since else ""
    return f"{gate.get_state_display()}.{since}{progress}"
