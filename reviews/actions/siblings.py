"""Choosing, once, the other attempts that a reviewer sees beside the one that they judged.

A canary's group may be richer or poorer than those of real work: it can come from another run, where no case is open.
So each assignment is paired with a counterpart of the other sort, and shows only as much as both could. What is shown
is then spread alike for both sorts, whatever their runs are like.
"""

import random

from django.db import transaction
from django.db.models import Count, Exists, F, OuterRef, Q
from django.shortcuts import get_object_or_404

from accounts.models import User
from accounts.trail import record
from reviews.access import judged_by, showable_siblings, shown_to
from reviews.actions.dispatch import UNGUESSABLE, lock_desk, work_for
from reviews.canaries.access import original_of, servable_canaries
from reviews.models import Assignment, Debrief, Label, Showing
from reviews.training import lead, push_on
from rollouts.browse import group_of
from rollouts.models import Rollout
from scopes.models import Environment

CONSIDERED = 256


@transaction.atomic
def open_debrief(*, actor: User, assignment: Assignment, rng: random.Random = UNGUESSABLE) -> Debrief:
    """A 404 until the verdict is stored."""
    judged = judged_by(actor).select_related("case__rollout", "case__environment")
    assignment = get_object_or_404(judged, pk=assignment.pk)
    lock_desk(actor)  # Dispatch takes the same lock, so it cannot serve a rollout while it is being chosen here.
    if existing := Debrief.objects.filter(assignment=assignment).first():
        return existing
    rollout, environment = original_of(assignment.case.rollout), assignment.case.environment
    counterpart = _counterpart(actor, assignment, rng)
    own, other = (push_on(one, environment.lower_is_better).setting for one in (rollout, counterpart))
    siblings, others = (_contrasts(actor, one, environment) for one in (rollout, counterpart))
    if assignment.verdicts.get(revision=0).label != Label.GOOD:
        siblings.reverse()  # For a bad attempt, what it beat matters more than what beat it.

    debrief = Debrief.objects.create(assignment=assignment, general=own != other)
    shown = Showing.objects.bulk_create(
        Showing(debrief=debrief, number=number, viewer=actor, rollout=sibling)
        for number, sibling in enumerate(siblings[: len(others)], start=1)
    )
    record(actor, "assignment.score_seen", assignment, siblings=len(shown))
    return debrief


def _counterpart(user: User, assignment: Assignment, rng: random.Random) -> Rollout:
    """What might have been served in its place, or else itself. The same statements run for both sorts."""
    environment_id, itself = assignment.case.environment_id, assignment.case.rollout_id
    pool = servable_canaries(user, environment_id).order_by("?").values_list("flawed", "case__rollout")
    one_of_each_kind = list(dict(pool[:CONSIDERED]).values())
    upcoming = work_for(user).cases.filter(environment=environment_id).values_list("rollout", flat=True).first()
    earlier = user.assignments.filter(canary=None, case__environment=environment_id, opened_at__isnull=False)
    latest = earlier.order_by("opened_at").values_list("case__rollout", flat=True).last()
    canary = rng.choice(one_of_each_kind or [itself])
    return original_of(Rollout(pk=(upcoming or latest or itself) if assignment.canary_id else canary))


def _contrasts(user: User, rollout: Rollout, environment: Environment) -> list[Rollout]:
    """One that scored better, then one that scored worse. Only where none scored otherwise, one that is alike.

    No more than that, since whoever sees a rollout is lost to it as a reviewer.
    """
    rewards = list(group_of(rollout).order_by().values_list("reward", flat=True).distinct()[:CONSIDERED])
    judged = Assignment.objects.filter(
        auditor=user, case__rollout=OuterRef("pk"), state__in=[Assignment.State.DONE, Assignment.State.SKIPPED]
    )
    candidates = list(
        showable_siblings(user, rollout)
        .annotate(
            known=Q(Exists(shown_to(user, "pk"))) | Q(Exists(judged)),
            decision=F("case__decision"),
            viewers=Count("showings__viewer", distinct=True),
        )
        .order_by("public_id")[:CONSIDERED]
    )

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
    if not any(map(gap, rewards)):
        alike = [one for one in candidates if one.reward is not None or rollout.reward is None]
        return [*alike[:1]]
    better = [one for one in candidates if gap(one.reward) > 0]
    worse = [one for one in candidates if gap(one.reward) < 0]
    return [*better[:1], *worse[:1]]
