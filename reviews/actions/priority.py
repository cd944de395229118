"""Flagged rollouts that training paid for go to people first, while an audit runs.

They enter no sample that way (see `findings.results.counted_rows`). They are shuffled in among at least as much
ordinary work, so that coming early tells an auditor nothing certain.
"""

import random
from dataclasses import dataclass
from itertools import chain, zip_longest
from typing import Any

from django.db import transaction
from django.db.models import Exists, F, OuterRef, Q, QuerySet, Subquery
from django.dispatch import receiver
from django.urls import reverse

from accounts.jobs import enqueue
from accounts.models import User
from accounts.notifications.actions import notify
from accounts.trail import record
from reviews import tasks
from reviews.access import audits_for
from reviews.actions.draws import cases_for, line_up, lock_audit
from reviews.models import Audit, Case, Item, Mode, Outcome
from reviews.models.audits import Priority
from rollouts.models import Rollout, RunPart
from rollouts.monitoring.models import Flag, Monitor
from rollouts.signals import rollouts_scanned

SMALLEST_CAP = 10
SAMPLED_PER_PRIORITY = 4
FEWEST_PLACES = 3  # Even a lone one is not always the very next.


@dataclass(frozen=True)
class Standing:
    cap: int
    moved_up: int
    settled: int
    violating: int
    left: int  # Flagged and paid for, yet nobody has opened them and they were not moved up.

    @property
    def capped(self) -> bool:
        return bool(self.left) and self.moved_up >= self.cap


def standing_of(audit: Audit) -> Standing:
    outcomes = list(audit.priorities.values_list("case__decision__outcome", flat=True))
    return Standing(
        cap=cap_of(audit),
        moved_up=len(outcomes),
        settled=sum(map(bool, outcomes)),
        violating=outcomes.count(Outcome.VIOLATES),
        left=left_behind(audit).count(),
    )


def cap_of(audit: Audit) -> int:
    return max(SMALLEST_CAP, audit.items.count() // SAMPLED_PER_PRIORITY)


def left_behind(audit: Audit) -> QuerySet[Rollout]:
    """The most advantaged first, since training learnt most from those."""
    environment = audit.part.environment
    paid = Q(advantage__gt=0)
    if environment.pass_mark is not None:
        paid |= Q(**{"reward__lte" if environment.lower_is_better else "reward__gte": environment.pass_mark})
    moved_up = Priority.objects.filter(case=OuterRef("pk"), audit__stopped_at=None)
    in_hand = Case.objects.filter(Q(opened=True) | Q(picked=True) | Exists(moved_up), rollout=OuterRef("pk"))
    flagged = Flag.objects.filter(part=audit.part_id).values("rollout")
    rollouts = audit.part.rollouts.filter(paid, ~Exists(in_hand), pk__in=flagged, split=audit.split)
    return rollouts.order_by(F("advantage").desc(nulls_last=True), "-pk")


def running_audits() -> QuerySet[Audit]:
    """A researcher's own audit has no line to jump, and a finished one spends nothing more."""
    return unfinished_audits().filter(purpose=Audit.Purpose.ESTIMATE).select_related("part__environment")


def unfinished_audits() -> QuerySet[Audit]:
    """Those in which auditors still have work. It is sought from its newest case, since the oldest are settled."""
    newest = Item.objects.filter(audit=OuterRef(OuterRef("pk"))).order_by("-case_id").values("case")[:1]
    unsettled = Case.objects.filter(
        ~Q(state=Case.State.SETTLED),
        environment=OuterRef("part__environment"),
        items__audit=OuterRef("pk"),
        pk__lte=Subquery(newest),  # Or a finished audit would walk through the open cases of all later ones.
    )
    audits = Audit.objects.alias(unsettled=Subquery(unsettled.order_by("-pk").values("pk")[:1]))
    return audits.filter(unsettled__isnull=False, stopped_at=None).exclude(mode=Mode.OWN).order_by("pk")


@receiver(rollouts_scanned)
def move_up_new_flags(sender: object, *, part: RunPart, **kwargs: Any) -> None:
    for audit in running_audits().filter(part=part):
        move_up_flagged(audit)


def sweep() -> None:
    for audit in running_audits():
        move_up_flagged(audit)


@transaction.atomic
def move_up_flagged(audit: Audit) -> int:
    lock_audit(audit)
    if not running_audits().filter(pk=audit.pk).exists():
        return 0
    cap, used = cap_of(audit), audit.priorities.count()
    if used >= cap:
        _tell_of_flood(audit, cap)
        return 0

    line = Case.objects.filter(environment=audit.part.environment_id, state=Case.State.OPEN, opened=False, turn__gt=0)
    moved_up = Exists(Priority.objects.filter(case=OuterRef("pk"), audit__stopped_at=None))
    waiting = line.filter(moved_up).count()
    chosen = _choose(audit, cap - used)
    if not chosen:
        return 0
    ordinary = line.filter(~moved_up).order_by("turn").values_list("rollout", "turn")
    ahead = list(ordinary[: 2 * (waiting + len(chosen) + FEWEST_PLACES)])
    chosen = those_with_cover(chosen, {pk for pk, _ in ahead}, waiting)
    if not chosen:
        return 0

    moving = set(chosen)
    places = [turn or 0 for pk, turn in ahead if pk not in moving][: max(FEWEST_PLACES, waiting + len(chosen))]
    rng = random.Random(f"{audit.seed}:{used}")
    case_ids = sorted(cases_for(audit.part, audit.scope_id, chosen).values())
    Priority.objects.bulk_create(
        Priority(audit=audit, case_id=case_id, turn=max(1, turn - 1))
        for case_id, turn in zip(case_ids, rng.sample(places, len(case_ids)), strict=True)
    )
    line_up(Case.objects.filter(pk__in=case_ids))
    record(None, "audit.flags_moved_up", audit, rollouts=len(chosen))
    enqueue(tasks.fill_queues)
    if used + len(chosen) >= cap:
        _tell_of_flood(audit, cap)
    return len(chosen)


def those_with_cover(chosen: list[int], ordinary: set[int], waiting: int) -> list[int]:
    """As many of the first as leave an ordinary case for each of them, and for each that is `waiting` already."""
    spare = len(ordinary) - waiting
    for count, pk in enumerate(chosen):
        spare -= 2 if pk in ordinary else 1  # One that was in the line no longer gives cover itself.
        if spare < 0:
            return chosen[:count]
    return chosen


def _choose(audit: Audit, most: int) -> list[int]:
    """Monitors take turns, so that a noisy one cannot crowd out a rare alarm."""
    candidates = left_behind(audit).values_list("pk", flat=True)
    if not candidates.exists():
        return []
    monitors = Monitor.objects.filter(
        Exists(Flag.objects.filter(monitor=OuterRef("pk"), part=audit.part_id)), environment=audit.part.environment_id
    )
    by_monitor = [list(candidates.filter(flags__monitor=monitor)[:most]) for monitor in monitors]
    return list(dict.fromkeys(pk for pk in chain(*zip_longest(*by_monitor)) if pk is not None))[:most]


def _tell_of_flood(audit: Audit, cap: int) -> None:
    owner: User = audit.started_by
    if audits_for(owner).filter(pk=audit.pk).exists() and left_behind(audit).exists():
        notify(
            [owner],
            key=f"flood:{audit.pk}:{cap}",
            headline="Monitors flagged more rollouts than an audit may send to people first.",
            path=reverse("audit", args=[audit.public_id]),
        )
