"""Who is offered what, and the leases. Workers and requests call the same functions."""

import random
import time
from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from django.db import transaction
from django.db.models import Count, Exists, F, OuterRef, Q, QuerySet, Subquery
from django.db.models.functions import Coalesce
from django.utils import timezone

from accounts.jobs import enqueue
from accounts.models import User
from accounts.prepared import Update, insert, prepared, save
from reviews import tasks
from reviews.access import active_auditor_grants, assignments_for, met_by, shown_to, working_grants
from reviews.actions.cases import advance, lock_case
from reviews.actions.weighing import weigh
from reviews.canaries.access import ORIGINAL, met_a_copy, servable_canaries
from reviews.methods.calibration import canary_rate
from reviews.models import Assignment, Calibration, Canary, Case, Desk, Item
from reviews.models.audits import Priority
from scopes.access import environments_for
from scopes.models import SENIOR_ROLES, Environment, Grant

QUEUE_LENGTH = 3
LEASE = timedelta(minutes=10)
# With no worker, requests count the verdicts instead; a few each, so that no page waits on a backlog.
WEIGHED_PER_REQUEST = 5
OWN_BATCH = 8
CLAIM_SECONDS = 5
UNGUESSABLE = random.SystemRandom()
SET_BY_LEASING = ("canary", "case", "scope", "domain", "decisive", "unchecked", "state", "opened_at", "lease_ends_at")

State = Assignment.State


@dataclass(frozen=True)
class Work:
    """Where one person could be given cases now, and where their verdict settles a case."""

    user: User
    environments: set[int]
    decisive_in: set[int]

    @property
    def cases(self) -> QuerySet[Case]:
        return waiting_cases(self.user, self.environments, self.decisive_in)

    def upcoming(self) -> list[Case]:
        """The first few of its cases."""
        return _upcoming(self.user, self.environments, self.decisive_in)


def lock_desk(user: User) -> Desk:
    return _locked_desk.first(user) or Desk.objects.select_for_update(no_key=True).get_or_create(user=user)[0]


@prepared
def _locked_desk(user: User) -> QuerySet[Desk]:
    return Desk.objects.filter(user=user).select_for_update(no_key=True)


def work_for(user: User) -> Work:
    if user.is_researcher:
        cleared = set(_cleared(user))
        return Work(user, cleared, cleared)
    grants = _working(user)
    return Work(user, {where for where, _ in grants}, {where for where, role in grants if role in SENIOR_ROLES})


@prepared
def _cleared(user: User) -> QuerySet[Environment, int]:
    return environments_for(user).values_list("pk", flat=True)


@prepared
def _working(user: User) -> QuerySet[Grant, tuple[int, str]]:
    return working_grants().filter(user=user).values_list("environment", "role")


def waiting_cases(user: User, environments: Collection[int], decisive_in: Collection[int]) -> QuerySet[Case]:
    """In the order in which they are served."""
    cases = Case.objects.select_related("environment").filter(
        ~Exists(met_by(user, "pk")),
        ~Exists(shown_to(user, "rollout")),
        ~Exists(met_a_copy(user, "rollout")),
        environment__in=environments,
        state=Case.State.OPEN,
        held__lt=F("wanted"),
    )
    if user.is_researcher:
        item = Item.objects.filter(case=OuterRef("pk"), audit__in=Desk.objects.filter(user=user).values("audit"))
        running = item.filter(audit__stopped_at=None)
        gate = Desk.objects.filter(user=user, audit__purpose="gate", audit__stopped_at=None)
        at_gate = Priority.objects.filter(case=OuterRef("pk"), audit__in=gate.values("audit"))
        cases = cases.filter(Exists(running) | Exists(at_gate) | Q(Exists(item), opened=True), held=0)
        return cases.order_by("-opened", Subquery(item.values("pk")))
    # A senior's verdict would make a review that someone else is busy with needless.
    return cases.filter(turn__isnull=False).exclude(environment__in=decisive_in, held__gt=0).order_by("-opened", "turn")


@prepared
def _upcoming(user: User, environments: Collection[int], decisive_in: Collection[int]) -> QuerySet[Case]:
    return waiting_cases(user, environments, decisive_in)[:QUEUE_LENGTH]


def next_assignment(user: User, rng: random.Random = UNGUESSABLE) -> Assignment | None:
    """The assignment that this person holds, or else their next one, leased."""
    # A canary and real work take different times to count, so an auditor's own verdicts are not counted one by one
    # in their own request: they wait for someone else's, for a batch, or for the end of the work.
    own = _unweighed(user, telling=True)
    for pk in [*_unweighed(user, telling=False), *(own if len(own) == OWN_BATCH else ())]:
        weigh(pk)
    expire_leases(except_of=user)
    assignment = _lease(user, rng)
    for pk in () if assignment else own:
        weigh(pk)
    return assignment


@prepared
def _unweighed(user: User, *, telling: bool) -> QuerySet[Assignment, int]:
    waiting = Assignment.objects.filter(unweighed=True).order_by("pk").values_list("pk", flat=True)
    own = Q(auditor=user, decisive=False)
    return waiting.filter(own)[:OWN_BATCH] if telling else waiting.exclude(own)[:WEIGHED_PER_REQUEST]


def _lease(user: User, rng: random.Random) -> Assignment | None:
    with transaction.atomic():
        now = timezone.now()
        desk = lock_desk(user)
        desk.last_seen_at = now
        save(desk, "last_seen_at")
        if held := _held_by.first(user, desk.audit_id):
            renew_lease(held)
            return held

        work = work_for(user)
        case = _claim(work)
        if case is None:
            _queue_of(user).delete()  # A canary is never served without real work behind it.
            return None
        offers = _offers_in(user, case.environment_id)
        offer = offers[0] if offers else insert(_offer(user, case, _pool(user, case.environment_id), rng))
        [(is_canary, *sorts)] = _still_servable(user, case.environment_id, offer.canary_id or 0)

        # A real offer that someone else has since taken, or an offer that this person has since been shown as a
        # sibling, passes to the next case without a new flip of the coin.
        if not is_canary:
            offer.canary_id, offer.case_id = None, case.pk
        offer.scope_id, offer.domain_id = case.scope_id, case.environment.domain_id
        offer.decisive = case.environment_id in work.decisive_in
        # With one sort gone, answering always alike could no longer be caught.
        offer.unchecked = not offer.decisive and not all(sorts)
        offer.state, offer.opened_at, offer.lease_ends_at = State.LEASED, now, now + LEASE
        save(offer, *SET_BY_LEASING)
        # The same statements run for a canary as for real work, so that neither is quicker.
        taken = 0 if is_canary else case.wanted if offer.decisive else 1
        case.held, case.opened = case.held + taken, case.opened or not is_canary
        save(case, "held", "opened")
        if len(offers) <= 1:  # One job refills the whole queue.
            enqueue(tasks.fill_queue, user.pk)
        return offer


@transaction.atomic
def fill_queue(user: User, rng: random.Random = UNGUESSABLE) -> None:
    lock_desk(user)
    upcoming = work_for(user).upcoming()
    environments = {case.environment_id for case in upcoming}
    queued = _queued_cases(user)
    # Whole environments at a time: dropping only the real offers would raise the share of canaries.
    offered = [case_id for case_id, environment_id in queued if environment_id in environments]
    if len(offered) < len(queued):
        _queue_of(user).exclude(case__environment__in=environments).delete()
    fresh = [case for case in upcoming if case.pk not in offered]
    pools: dict[int, list[Any]] = {}
    for case in fresh[: max(0, len(upcoming) - len(offered))]:
        pool = pools[where] if (where := case.environment_id) in pools else _pool(user, where)
        offer = insert(_offer(user, case, pool, rng))
        taken = {canary.behind for canary in pool if canary.pk == offer.canary_id}
        pools[where] = [canary for canary in pool if canary.behind not in taken]


def fill_queues(rng: random.Random = UNGUESSABLE) -> None:
    for user in _short_of_offers(timezone.now()):
        fill_queue(user, rng)


@prepared
def _short_of_offers(now: datetime) -> QuerySet[User]:
    last_place = Assignment.objects.filter(auditor=OuterRef("pk"), state=State.QUEUED)[QUEUE_LENGTH - 1 :]
    return User.objects.filter(~Exists(last_place), pk__in=active_auditor_grants(now).values("user")).order_by("pk")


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


@prepared
def _held_by(user: User, audit_id: int | None) -> QuerySet[Assignment]:
    held = Q(state=State.LEASED)
    if user.is_researcher:
        # They meet no canaries, so what they left unfinished can come back to them without giving anything away.
        left = Q(state=State.LAPSED, case__state=Case.State.OPEN, case__held=0)
        held = (held | left) & (Q(case__items__audit=audit_id) | Q(case__priorities__audit=audit_id))
    return assignments_for(user).filter(held).order_by("pk")


def _queue_of(user: User) -> QuerySet[Assignment]:
    return Assignment.objects.filter(auditor=user, state=State.QUEUED).order_by("pk")


@prepared
def _queued_cases(user: User) -> QuerySet[Assignment, tuple[int, int]]:
    return _queue_of(user).values_list("case", "case__environment")


@prepared
def _offers_in(user: User, environment_id: int) -> QuerySet[Assignment]:
    return _queue_of(user).filter(case__environment=environment_id)


def _claim(work: Work) -> Case | None:
    """Tries again while every case is locked, so that a busy moment is not taken for an empty queue.

    It never waits on a lock: PostgreSQL keeps those of rows that stopped matching, and two waiters would deadlock.
    """
    deadline = time.monotonic() + CLAIM_SECONDS
    while not (case := _first_unlocked.first(work.user, work.environments, work.decisive_in)):
        if not work.upcoming() or time.monotonic() > deadline:
            return None
        time.sleep(0.02)
    return case


@prepared
def _first_unlocked(user: User, environments: Collection[int], decisive_in: Collection[int]) -> QuerySet[Case]:
    cases = waiting_cases(user, environments, decisive_in)
    return cases.select_for_update(no_key=True, skip_locked=True, of=["self"])[:1]


@prepared
def _pool(user: User, environment_id: int) -> QuerySet[Canary, Any]:
    """The canaries that this person could be served, the least used first."""
    uses = Assignment.objects.filter(canary=OuterRef("pk")).values("canary").annotate(count=Count("pk"))
    queued = Canary.objects.filter(assignments__auditor=user, assignments__state=State.QUEUED).values_list(ORIGINAL)
    pool = servable_canaries(user, environment_id).annotate(
        uses=Coalesce(Subquery(uses.values("count")), 0), is_queued=Q(original__in=queued), behind=ORIGINAL
    )
    return pool.order_by("uses", "pk").values_list("pk", "case", "flawed", "uses", "is_queued", "behind", named=True)


@prepared
def _still_servable(user: User, environment_id: int, canary_id: int) -> QuerySet[Environment, Any]:
    """That canary, any flawed one and any clean one. Each search stops at its first find."""
    pool = servable_canaries(user, environment_id)
    searches = [Exists(pool.filter(pk=canary_id)), Exists(pool.filter(flawed=True)), Exists(pool.filter(flawed=False))]
    return Environment.objects.filter(pk=environment_id).values_list(*searches)


def _offer(user: User, case: Case, pool: list[Any], rng: random.Random) -> Assignment:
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
