"""Putting rollouts in line for review. Sweeps call these too, so the caller checks access."""

from collections.abc import Sequence

import numpy as np
from django.db import transaction
from django.db.models import Case as Choose
from django.db.models import Exists, Max, Min, OuterRef, Q, QuerySet, Subquery, When
from django.db.models.functions import Coalesce, Greatest, Least

from accounts.jobs import enqueue
from accounts.models import Site, User
from accounts.trail import record
from reviews import tasks
from reviews.actions.cases import advance, lock_cases
from reviews.methods import sampling
from reviews.models import Audit, Case, Item, Mode, Showing, Stratum
from reviews.models.audits import Priority
from rollouts.models import RunPart, Split
from scopes.actions import ensure_scope


@transaction.atomic
def open_audit(actor: User, part: RunPart, purpose: str, mode: int, seed: int) -> Audit:
    """An audit of the training rollouts, with no strata yet. Each call makes a new one."""
    part = RunPart.objects.select_for_update(no_key=True).get(pk=part.pk)
    audit = part.audits.create(
        number=next_number(part),
        purpose=purpose,
        split=Split.TRAINING,
        scope=part.environment.current_scope() or ensure_scope(actor=actor, environment=part.environment),
        mode=mode,
        size=0,
        seed=seed,
        started_by=actor,
        single_person_mode=Site.load().single_person_mode,
    )
    record(actor, "audit.started", audit, items=0, seed=seed, mode=Mode(mode).name.lower(), purpose=str(purpose))
    return audit


@transaction.atomic
def add_window(audit: Audit, first_step: int, last_step: int) -> Stratum:
    """One stratum of all the rollouts that these steps have now, perhaps none. Asking again returns the same one."""
    lock_audit(audit)
    for other in audit.strata.filter(first_step__lte=last_step, last_step__gte=first_step):
        if (other.first_step, other.last_step) == (first_step, last_step):
            return other
        raise ValueError(f"Steps {first_step} to {last_step} overlap a window that this audit already has.")
    rollouts = audit.part.rollouts.filter(split=audit.split, step__range=(first_step, last_step))
    ids = np.sort(np.fromiter(rollouts.values_list("pk", flat=True), dtype=np.int64))
    members = sampling.shuffle_window(ids, audit.seed, (first_step, last_step))
    if len(ids):
        Audit.objects.filter(pk=audit.pk).update(drawn_through=Greatest("drawn_through", int(ids[-1])))
        audit.refresh_from_db(fields=["drawn_through"])
    environment = audit.part.environment
    return audit.strata.create(
        draw=audit.strata.count() + 1,
        first_step=first_step,
        last_step=last_step,
        band=Stratum.Band.ANY,
        flag=Stratum.Flag.ANY,
        pass_mark=environment.pass_mark,
        reward_revision=environment.reward_revision,
        population=len(members),
        members=members.astype("<i8").tobytes(),
    )


@transaction.atomic
def take_more(stratum: Stratum, count: int) -> list[Item]:
    """The next ones in its order; fewer if it runs out. Each call takes more."""
    lock_audit(stratum.audit)
    taken = stratum.items.count()
    items = add_items(stratum.audit, [(stratum, at) for at in range(taken, min(taken + count, stratum.population))])
    if items:
        record(None, "audit.extended", stratum.audit, items=len(items))
    return items


def next_number(part: RunPart) -> int:
    """The caller holds the part's lock."""
    return (part.audits.aggregate(last=Max("number"))["last"] or 0) + 1


def lock_audit(audit: Audit) -> Audit:
    return Audit.objects.select_for_update(no_key=True).get(pk=audit.pk)


def members_of(stratum: Stratum) -> sampling.Integers:
    return np.frombuffer(stratum.members, dtype="<i8")


def add_items(audit: Audit, places: Sequence[tuple[Stratum, int]]) -> list[Item]:
    """The members at these positions of their strata, served in the order given."""
    if not places:
        return []
    rollout_ids = [int(members_of(stratum)[position]) for stratum, position in places]
    case_of = cases_for(audit.part, audit.scope_id, rollout_ids)
    items = Item.objects.bulk_create(
        (
            Item(audit=audit, stratum=stratum, position=position, case_id=case_of[rollout_id])
            for (stratum, position), rollout_id in zip(places, rollout_ids, strict=True)
        ),
        batch_size=5000,
    )
    drawn = Case.objects.filter(items__audit=audit, items__gte=items[0].pk)
    line_up(drawn)
    waiting_elsewhere = Item.objects.filter(case=OuterRef("pk"), audit__stopped_at=None).exclude(audit=audit)
    drawn.filter(~Exists(waiting_elsewhere), opened=False).exclude(scope=audit.scope_id).update(scope=audit.scope_id)
    enqueue(tasks.fill_queues)
    return items


def cases_for(part: RunPart, scope_id: int, rollout_ids: Sequence[int]) -> dict[int, int]:
    """Each rollout's case, made if need be."""
    Case.objects.bulk_create(
        (Case(rollout_id=pk, environment_id=part.environment_id, scope_id=scope_id) for pk in rollout_ids),
        ignore_conflicts=True,
        batch_size=5000,
    )
    return dict(Case.objects.filter(rollout__in=rollout_ids).values_list("rollout", "pk"))


def line_up(cases: QuerySet[Case]) -> None:
    """Gives each case the strictest mode and the earliest turn of the running audits that want it."""
    ids = list(lock_cases(cases).values_list("pk", flat=True))
    items = Item.objects.filter(case=OuterRef("pk"), audit__stopped_at=None).values("case")
    moved_up = Priority.objects.filter(case=OuterRef("pk"), audit__stopped_at=None).values("case")
    modes = [Subquery(rows.annotate(strictest=Max("audit__mode")).values("strictest")) for rows in (items, moved_up)]
    turns = [
        Subquery(rows.exclude(audit__mode=Mode.OWN).annotate(first=Min(turn)).values("first"))
        for rows, turn in ((items, "pk"), (moved_up, "turn"))
    ]
    locked = Case.objects.filter(pk__in=ids)
    # PostgreSQL's GREATEST and LEAST pass over nulls.
    locked.update(mode=Coalesce(Greatest(*modes), "mode"), turn=Least(*turns))
    locked.filter(picked=True).update(turn=0, mode=Mode.PANEL)
    wanted = Choose(When(mode=Mode.PANEL, then=2), default=1)
    locked.filter(opened=False).exclude(wanted=wanted).update(wanted=wanted)
    # One that was shown as a sibling may have nobody left to open it.
    shown = Q(rollout__in=Showing.objects.values("rollout"))
    for case in locked.filter(Q(opened=True) | shown).exclude(state=Case.State.SETTLED):
        advance(case)
