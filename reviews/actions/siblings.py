"""Choosing, once, the other attempts that a reviewer sees beside the one that they judged.

A canary's group may be richer or poorer than those of real work: it can come from another run, where no case is open.
So each assignment is paired with a counterpart of the other sort, and shows only as much as both could. What is shown
is then spread alike for both sorts, whatever their runs are like.
"""

import random
from collections.abc import Collection
from typing import Any

from django.db import transaction
from django.db.models import Count, Exists, F, OuterRef, Q, QuerySet

from accounts.models import User
from accounts.prepared import insert, prepared
from accounts.trail import record
from reviews.access import judged_by, showable_siblings, shown_to
from reviews.actions.offers import UNGUESSABLE, lock_desk
from reviews.actions.weighing import first_verdict
from reviews.canaries.access import IN_POOL, original_of, servable_canaries
from reviews.models import Assignment, Canary, Case, Debrief, Label, Showing
from reviews.training import Push, lead, push_on, rewards_in_group
from reviews.waiting import waiting_cases, work_for
from rollouts.models import Rollout
from scopes.models import Environment

CONSIDERED = 256
TRIED_FIRST = 12


@transaction.atomic
def open_debrief(*, actor: User, assignment: Assignment, rng: random.Random = UNGUESSABLE) -> Debrief:
    """A 404 until the verdict is stored."""
    assignment = _judged.or_404(actor, assignment.pk)
    lock_desk(actor)  # Dispatch takes the same lock, so it cannot serve a rollout while it is being chosen here.
    if existing := _debrief.first(assignment.pk):
        return existing
    rollout, environment = original_of(assignment.case.rollout), assignment.case.environment
    counterpart = _counterpart(actor, assignment, rng)
    (own, siblings), (other, others) = (_could_show(actor, one, environment) for one in (rollout, counterpart))
    if first_verdict(assignment.pk)[0].label != Label.GOOD:
        siblings.reverse()  # For a bad attempt, what it beat matters more than what beat it.

    debrief = insert(Debrief(assignment=assignment, general=own != other))
    shown = siblings[: len(others)]
    for number, sibling in enumerate(shown, start=1):
        insert(Showing(debrief=debrief, number=number, viewer_id=actor.pk, rollout=sibling))
    record(actor, "assignment.score_seen", assignment, siblings=len(shown))
    return debrief


@prepared
def _judged(user: User, assignment_id: int) -> QuerySet[Assignment]:
    return judged_by(user).filter(pk=assignment_id).select_related("case__rollout", "case__environment")


@prepared
def _debrief(assignment_id: int) -> QuerySet[Debrief]:
    return Debrief.objects.filter(assignment=assignment_id)


def _counterpart(user: User, assignment: Assignment, rng: random.Random) -> Rollout:
    """What might have been served in its place, or else itself. The same statements run for both sorts."""
    environment_id, itself = assignment.case.environment_id, assignment.case.rollout_id
    one_of_each_kind = _one_canary_of_each_kind(user, environment_id)
    work = work_for(user)
    upcoming = _next_rollout.first(user, work.environments, work.decisive_in, environment_id)
    real = upcoming or _latest_rollout.first(user, environment_id) or itself
    canary = rng.choice(one_of_each_kind or [itself])
    return original_of(Rollout(pk=real if assignment.canary_id else canary))


def _one_canary_of_each_kind(user: User, environment_id: int) -> list[int]:
    """At random. Checking a whole pool is slow, and a handful mostly holds both kinds."""
    found = dict(_some_canaries(user, environment_id, all_of_them=False))
    return list((found if len(found) == 2 else dict(_some_canaries(user, environment_id, all_of_them=True))).values())


@prepared
def _some_canaries(user: User, environment_id: int, *, all_of_them: bool) -> QuerySet[Canary, tuple[bool, int]]:
    canaries = servable_canaries(user, environment_id)
    if not all_of_them:
        pool = Canary.objects.filter(IN_POOL, case__environment=environment_id)
        canaries = canaries.filter(pk__in=pool.order_by("?").values("pk")[:TRIED_FIRST])
    return canaries.order_by("?").values_list("flawed", "case__rollout")[:CONSIDERED]


@prepared
def _next_rollout(
    user: User, environments: Collection[int], decisive_in: Collection[int], environment_id: int
) -> QuerySet[Case, int]:
    waiting = waiting_cases(user, environments, decisive_in).filter(environment=environment_id)
    return waiting.values_list("rollout", flat=True)[:1]


@prepared
def _latest_rollout(user: User, environment_id: int) -> QuerySet[Assignment, int]:
    earlier = Assignment.objects.filter(
        auditor=user, canary=None, case__environment=environment_id, opened_at__isnull=False
    )
    return earlier.order_by("-opened_at").values_list("case__rollout", flat=True)[:1]


def _could_show(user: User, rollout: Rollout, environment: Environment) -> tuple[Push, list[Rollout]]:
    [group] = rewards_in_group(rollout)
    setting = push_on(rollout, environment.lower_is_better, group).setting
    return setting, _contrasts(user, rollout, environment, [group["low"], group["high"]])


@prepared
def _candidates(user: User, rollout: Rollout) -> QuerySet[Any]:
    judged = Assignment.objects.filter(
        auditor=user, case__rollout=OuterRef("pk"), state__in=[Assignment.State.DONE, Assignment.State.SKIPPED]
    )
    candidates = showable_siblings(user, rollout).annotate(
        known=Q(Exists(shown_to(user, "pk"))) | Q(Exists(judged)),
        decision=F("case__decision"),
        viewers=Count("showings__viewer", distinct=True),
    )
    return candidates.order_by("public_id")[:CONSIDERED]


def _contrasts(user: User, rollout: Rollout, environment: Environment, extremes: list[float | None]) -> list[Rollout]:
    """One that scored better, then one that scored worse. Only where none scored otherwise, one that is alike.

    No more than that, since whoever sees a rollout is lost to it as a reviewer.
    """
    candidates = _candidates(user, rollout)

    def gap(reward: float | None) -> float:
        return lead(reward, rollout.reward, environment.lower_is_better)

    # Across the pass mark is the contrast worth seeing. Then whatever costs least: one that this person has met, one
    # that needs no more reviewers, and the one that has lost the fewest.
    paid = environment.passes(rollout.reward)
    candidates.sort(
        key=lambda one: (
            environment.passes(one.reward) in (paid, None),
            not one.known,
            one.decision is None,
            one.viewers,
            -abs(gap(one.reward)),
        )
    )
    if not any(map(gap, extremes)):
        alike = [one for one in candidates if one.reward is not None or rollout.reward is None]
        return [*alike[:1]]
    better = [one for one in candidates if gap(one.reward) > 0]
    worse = [one for one in candidates if gap(one.reward) < 0]
    return [*better[:1], *worse[:1]]
