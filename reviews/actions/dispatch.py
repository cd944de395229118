"""Giving a reviewer their next assignment. Workers and requests call the same functions."""

import random
import time
from collections.abc import Collection
from typing import Any

from django.db import transaction
from django.db.models import Exists, Q, QuerySet
from django.utils import timezone

from accounts.jobs import enqueue
from accounts.models import User
from accounts.prepared import insert, prepared, save
from reviews import tasks
from reviews.access import assignments_for
from reviews.actions.leases import LEASE, expire_leases, renew_lease
from reviews.actions.offers import UNGUESSABLE, lock_desk, new_offer, pool_for, queue_of
from reviews.actions.weighing import weigh
from reviews.canaries.access import servable_canaries
from reviews.models import Assignment, Case
from reviews.waiting import Work, waiting_cases, work_for
from scopes.models import Environment

# With no worker, requests count the verdicts instead; a few each, so that no page waits on a backlog.
WEIGHED_PER_REQUEST = 5
OWN_BATCH = 8
CLAIM_SECONDS = 5
SET_BY_LEASING = ("canary", "case", "scope", "domain", "decisive", "unchecked", "state", "opened_at", "lease_ends_at")

State = Assignment.State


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
            queue_of(user).delete()  # A canary is never served without real work behind it.
            return None
        offers = _offers_in(user, case.environment_id)
        offer = offers[0] if offers else insert(new_offer(user, case, pool_for(user, case.environment_id), rng))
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


@prepared
def _held_by(user: User, audit_id: int | None) -> QuerySet[Assignment]:
    held = Q(state=State.LEASED)
    if user.is_researcher:
        # They meet no canaries, so what they left unfinished can come back to them without giving anything away.
        left = Q(state=State.LAPSED, case__state=Case.State.OPEN, case__held=0)
        held = (held | left) & (Q(case__items__audit=audit_id) | Q(case__priorities__audit=audit_id))
    return assignments_for(user).filter(held).order_by("pk")


@prepared
def _offers_in(user: User, environment_id: int) -> QuerySet[Assignment]:
    return queue_of(user).filter(case__environment=environment_id)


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
def _still_servable(user: User, environment_id: int, canary_id: int) -> QuerySet[Environment, Any]:
    """That canary, any flawed one and any clean one. Each search stops at its first find."""
    pool = servable_canaries(user, environment_id)
    searches = [Exists(pool.filter(pk=canary_id)), Exists(pool.filter(flawed=True)), Exists(pool.filter(flawed=False))]
    return Environment.objects.filter(pk=environment_id).values_list(*searches)
