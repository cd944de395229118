"""Who is offered what, and the leases. Workers and requests call the same functions."""

import random
import time
from dataclasses import dataclass
from datetime import timedelta

from django.db import transaction
from django.db.models import Count, Exists, F, Max, OuterRef, Q, QuerySet, Subquery
from django.utils import timezone

from accounts.jobs import enqueue
from accounts.models import User
from reviews import tasks
from reviews.access import active_auditor_grants, assignments_for, met_by, shown_to, working_grants
from reviews.actions.cases import advance, lock_case
from reviews.actions.weighing import weigh
from reviews.canaries.access import ORIGINAL, met_a_copy, servable_canaries
from reviews.methods.calibration import canary_rate
from reviews.models import Assignment, Calibration, Canary, Case, Desk, Item
from scopes.access import environments_for
from scopes.models import SENIOR_ROLES

QUEUE_LENGTH = 3
LEASE = timedelta(minutes=10)
# With no worker, requests count the verdicts instead; a few each, so that no page waits on a backlog.
WEIGHED_PER_REQUEST = 5
OWN_BATCH = 8
CLAIM_SECONDS = 5
UNGUESSABLE = random.SystemRandom()

State = Assignment.State


@dataclass(frozen=True)
class Work:
    """The cases that one person could be given now, in order, and where their verdict settles a case."""

    cases: QuerySet[Case]
    decisive_in: set[int]


def lock_desk(user: User) -> Desk:
    return Desk.objects.select_for_update(no_key=True).get_or_create(user=user)[0]


def work_for(user: User) -> Work:
    unseen = Case.objects.filter(
        ~Exists(met_by(user, "pk")), ~Exists(shown_to(user, "rollout")), ~Exists(met_a_copy(user, "rollout"))
    )
    needs_review = unseen.filter(state=Case.State.OPEN, held__lt=F("wanted")).select_related("environment")
    if user.is_researcher:
        cleared = set(environments_for(user).values_list("pk", flat=True))
        item = Item.objects.filter(case=OuterRef("pk"), audit__in=Desk.objects.filter(user=user).values("audit"))
        running = item.filter(audit__stopped_at=None)
        cases = needs_review.filter(Exists(running) | Q(Exists(item), opened=True), environment__in=cleared, held=0)
        return Work(cases.order_by("-opened", Subquery(item.values("pk"))), cleared)

    grants = list(working_grants().filter(user=user).values_list("environment", "role"))
    decisive_in = {environment for environment, role in grants if role in SENIOR_ROLES}
    cases = needs_review.filter(environment__in={environment for environment, _ in grants}, turn__isnull=False)
    # A senior's verdict would make a review that someone else is busy with needless.
    return Work(cases.exclude(environment__in=decisive_in, held__gt=0).order_by("-opened", "turn"), decisive_in)


def next_assignment(user: User, rng: random.Random = UNGUESSABLE) -> Assignment | None:
    """The assignment that this person holds, or else their next one, leased."""
    # A canary and real work take different times to count, so an auditor's own verdicts are not counted one by one
    # in their own request: they wait for someone else's, for a batch, or for the end of the work.
    waiting = Assignment.objects.filter(unweighed=True).order_by("pk").values_list("pk", flat=True)
    telling = Q(auditor=user, decisive=False)
    own = list(waiting.filter(telling)[:OWN_BATCH])
    for pk in [*waiting.exclude(telling)[:WEIGHED_PER_REQUEST], *(own if len(own) == OWN_BATCH else ())]:
        weigh(pk)
    expire_leases(except_of=user)
    assignment = _lease(user, rng)
    for pk in () if assignment else own:
        weigh(pk)
    return assignment


def _lease(user: User, rng: random.Random) -> Assignment | None:
    with transaction.atomic():
        now = timezone.now()
        desk = lock_desk(user)
        desk.last_seen_at = now
        desk.save(update_fields=["last_seen_at"])
        if held := _held_by(user, desk):
            renew_lease(held)
            return held

        work = work_for(user)
        case = _claim(work.cases)
        queue = _queue_of(user)
        if case is None:
            queue.delete()  # A canary is never served without real work behind it.
            return None
        offer = queue.filter(case__environment=case.environment_id).first() or _offer(user, case, rng)
        pool = servable_canaries(user, case.environment_id).aggregate(
            flaws=Count("pk", filter=Q(flawed=True)),
            clean=Count("pk", filter=Q(flawed=False)),
            offered_case=Max("case", filter=Q(pk=offer.canary_id or 0)),
        )
        canary = offer.canary_id if pool["offered_case"] else None

        # A real offer that someone else has since taken, or an offer that this person has since been shown as a
        # sibling, passes to the next case without a new flip of the coin.
        offer.canary_id, offer.case_id = canary, pool["offered_case"] or case.pk
        offer.scope_id, offer.domain_id = case.scope_id, case.environment.domain_id
        offer.decisive = case.environment_id in work.decisive_in
        # With one sort gone, answering always alike could no longer be caught.
        offer.unchecked = not offer.decisive and not (pool["flaws"] and pool["clean"])
        offer.state, offer.opened_at, offer.lease_ends_at = State.LEASED, now, now + LEASE
        offer.save()
        # The same statements run for a canary as for real work, so that neither is quicker.
        taken = 0 if canary else case.wanted if offer.decisive else 1
        Case.objects.filter(pk=case.pk).update(held=case.held + taken, opened=case.opened or not canary)
        enqueue(tasks.fill_queue, user.pk)
        return offer


@transaction.atomic
def fill_queue(user: User, rng: random.Random = UNGUESSABLE) -> None:
    lock_desk(user)
    queue = _queue_of(user)
    upcoming = list(work_for(user).cases[:QUEUE_LENGTH])
    # Whole environments at a time: dropping only the real offers would raise the share of canaries.
    queue.exclude(case__environment__in={case.environment_id for case in upcoming}).delete()
    offered = list(queue.values_list("case", flat=True))
    fresh = [case for case in upcoming if case.pk not in offered]
    for case in fresh[: max(0, len(upcoming) - len(offered))]:
        _offer(user, case, rng)


def fill_queues(rng: random.Random = UNGUESSABLE) -> None:
    offers = Count("assignments", filter=Q(assignments__state=State.QUEUED))
    active = User.objects.filter(pk__in=active_auditor_grants().values("user"))
    for user in active.annotate(offers=offers).filter(offers__lt=QUEUE_LENGTH).order_by("pk"):
        fill_queue(user, rng)


def renew_lease(assignment: Assignment) -> None:
    """A lapsed lease is taken up again if its case still needs the review. The caller is not told which."""
    ends_at = timezone.now() + LEASE
    this = Assignment.objects.filter(pk=assignment.pk)
    if this.filter(state=State.LEASED).update(lease_ends_at=ends_at):
        return
    with transaction.atomic():
        if not this.select_for_update(no_key=True).filter(state=State.LAPSED).exists():
            return
        case = lock_case(assignment.case_id)
        has_room = case.state == Case.State.OPEN and (
            case.held == 0 if assignment.decisive else case.held < case.wanted
        )
        may_work = assignment.auditor.is_researcher or (
            working_grants().filter(user=assignment.auditor_id, environment=case.environment_id).exists()
        )
        if may_work and (assignment.canary_id or has_room):
            this.update(state=State.LEASED, lease_ends_at=ends_at)
            advance(case)


def expire_leases(except_of: User | None = None) -> None:
    overdue = Assignment.objects.filter(state=State.LEASED, lease_ends_at__lt=timezone.now())
    if except_of:
        overdue = overdue.exclude(auditor=except_of)
    for pk, case_id in overdue.values_list("pk", "case"):
        with transaction.atomic():
            if overdue.filter(pk=pk).update(state=State.LAPSED):
                advance(lock_case(case_id))


def _held_by(user: User, desk: Desk) -> Assignment | None:
    if user.is_researcher:
        # They meet no canaries, so what they left unfinished can come back to them without giving anything away.
        left = Q(state=State.LAPSED, case__state=Case.State.OPEN, case__held=0)
        return assignments_for(user).filter(Q(state=State.LEASED) | left, case__items__audit=desk.audit_id).first()
    if not user.assignments.filter(state=State.LEASED).exists():
        return None  # The usual answer, at a fraction of the cost of the access check.
    return assignments_for(user).filter(state=State.LEASED).first()


def _queue_of(user: User) -> QuerySet[Assignment]:
    return Assignment.objects.filter(auditor=user, state=State.QUEUED).order_by("pk")


def _claim(cases: QuerySet[Case]) -> Case | None:
    """Tries again while every case is locked, so that a busy moment is not taken for an empty queue.

    It never waits on a lock: PostgreSQL keeps those of rows that stopped matching, and two waiters would deadlock.
    """
    deadline = time.monotonic() + CLAIM_SECONDS
    while not (case := cases.select_for_update(no_key=True, skip_locked=True, of=["self"]).first()):
        if not cases.exists() or time.monotonic() > deadline:
            return None
        time.sleep(0.02)
    return case


def _offer(user: User, case: Case, rng: random.Random) -> Assignment:
    """The case, or by the flip of a coin a canary in its place."""
    canary = _pick_canary(user, case, rng)
    return Assignment.objects.create(
        auditor=user,
        case_id=canary.case_id if canary else case.pk,
        canary=canary,
        scope_id=case.scope_id,
        domain_id=case.environment.domain_id,
    )


def _pick_canary(user: User, case: Case, rng: random.Random) -> Canary | None:
    """Flawed or clean with equal chance; the least used of that kind, at random among ties."""
    standing = Calibration.objects.filter(auditor=user, domain=case.environment.domain_id).first()
    rate = canary_rate(sum(standing.counts.values()), standing.charts) if standing else canary_rate(0, {})
    queued = Canary.objects.filter(assignments__in=_queue_of(user))
    # Looked up before the coin is flipped, so that both sides take as long.
    unused = list(
        servable_canaries(user, case.environment_id)
        .filter(flawed=rng.random() < 0.5)
        .alias(original=ORIGINAL)
        .exclude(original__in=queued.values_list(ORIGINAL))
        .annotate(uses=Count("assignments"))
        .order_by("uses", "pk")[:50]
    )
    if not unused or rng.random() >= rate:
        return None
    return rng.choice([canary for canary in unused if canary.uses == unused[0].uses])
