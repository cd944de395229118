"""Each auditor's short queue of offers, with canaries among them. An offer reserves nothing."""

import random
from datetime import datetime
from typing import Any

from django.db import transaction
from django.db.models import Count, Exists, OuterRef, Q, QuerySet, Subquery
from django.db.models.functions import Coalesce
from django.utils import timezone

from accounts.models import User
from accounts.prepared import insert, prepared
from reviews.access import active_auditor_grants
from reviews.canaries.access import ORIGINAL, servable_canaries
from reviews.methods.calibration import canary_rate
from reviews.models import Assignment, Calibration, Canary, Case, Desk
from reviews.waiting import QUEUE_LENGTH, work_for

UNGUESSABLE = random.SystemRandom()

State = Assignment.State


def lock_desk(user: User) -> Desk:
    return _locked_desk.first(user) or Desk.objects.select_for_update(no_key=True).get_or_create(user=user)[0]


@prepared
def _locked_desk(user: User) -> QuerySet[Desk]:
    return Desk.objects.filter(user=user).select_for_update(no_key=True)


@transaction.atomic
def fill_queue(user: User, rng: random.Random = UNGUESSABLE) -> None:
    lock_desk(user)
    upcoming = work_for(user).upcoming()
    environments = {case.environment_id for case in upcoming}
    queued = _queued_cases(user)
    # Whole environments at a time: dropping only the real offers would raise the share of canaries.
    offered = [case_id for case_id, environment_id in queued if environment_id in environments]
    if len(offered) < len(queued):
        queue_of(user).exclude(case__environment__in=environments).delete()
    fresh = [case for case in upcoming if case.pk not in offered]
    pools: dict[int, list[Any]] = {}
    for case in fresh[: max(0, len(upcoming) - len(offered))]:
        pool = pools[where] if (where := case.environment_id) in pools else pool_for(user, where)
        offer = insert(new_offer(user, case, pool, rng))
        taken = {canary.behind for canary in pool if canary.pk == offer.canary_id}
        pools[where] = [canary for canary in pool if canary.behind not in taken]


def fill_queues(rng: random.Random = UNGUESSABLE) -> None:
    for user in _short_of_offers(timezone.now()):
        fill_queue(user, rng)


@prepared
def _short_of_offers(now: datetime) -> QuerySet[User]:
    last_place = Assignment.objects.filter(auditor=OuterRef("pk"), state=State.QUEUED)[QUEUE_LENGTH - 1 :]
    return User.objects.filter(~Exists(last_place), pk__in=active_auditor_grants(now).values("user")).order_by("pk")


def queue_of(user: User) -> QuerySet[Assignment]:
    return Assignment.objects.filter(auditor=user, state=State.QUEUED).order_by("pk")


@prepared
def _queued_cases(user: User) -> QuerySet[Assignment, tuple[int, int]]:
    return queue_of(user).values_list("case", "case__environment")


@prepared
def pool_for(user: User, environment_id: int) -> QuerySet[Canary, Any]:
    """The canaries that this person could be served, the least used first."""
    uses = Assignment.objects.filter(canary=OuterRef("pk")).values("canary").annotate(count=Count("pk"))
    queued = Canary.objects.filter(assignments__auditor=user, assignments__state=State.QUEUED).values_list(ORIGINAL)
    pool = servable_canaries(user, environment_id).annotate(
        uses=Coalesce(Subquery(uses.values("count")), 0), is_queued=Q(original__in=queued), behind=ORIGINAL
    )
    return pool.order_by("uses", "pk").values_list("pk", "case", "flawed", "uses", "is_queued", "behind", named=True)


def new_offer(user: User, case: Case, pool: list[Any], rng: random.Random) -> Assignment:
    """The case, or by the flip of a coin a canary in its place. Not yet saved."""
    canary = _pick_canary(user, case, pool, rng)
    return Assignment(
        auditor=user,
        case_id=canary.case if canary else case.pk,
        canary_id=canary.pk if canary else None,
        scope_id=case.scope_id,
        domain_id=case.environment.domain_id,
    )


def _pick_canary(user: User, case: Case, pool: list[Any], rng: random.Random) -> Any:
    """Flawed or clean with equal chance; the least used of that kind, at random among ties."""
    counts, charts = _standing.first(user, case.environment.domain_id) or ({}, {})
    flawed = rng.random() < 0.5
    unused = [canary for canary in pool if canary.flawed == flawed and not canary.is_queued]
    if not unused or rng.random() >= canary_rate(sum(counts.values()), charts):
        return None
    return rng.choice([canary for canary in unused if canary.uses == unused[0].uses])


@prepared
def _standing(user: User, domain_id: int | None) -> QuerySet[Calibration, tuple[Any, Any]]:
    return Calibration.objects.filter(auditor=user, domain=domain_id).values_list("counts", "charts")
