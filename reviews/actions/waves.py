"""Extending an audit. A wave takes the next members of its strata, so the counts simply pool."""

from dataclasses import dataclass

import numpy as np
from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Count

from accounts.models import User
from accounts.trail import record
from reviews.actions.audits import LARGEST_SIZE, require_researcher
from reviews.actions.draws import add_items, lock_audit, members_of
from reviews.actions.priority import move_up_flagged
from reviews.methods import sampling
from reviews.methods.sampling import Integers, Window
from reviews.models import Audit, Stratum
from reviews.models.audits import Wave


@dataclass(frozen=True)
class Reach:
    """The strata that a wave can draw from: those of each window that its stretch touches."""

    audit: Audit
    strata: list[Stratum]
    counts: Integers
    taken: Integers
    steps: Window | None  # What those windows span. None: everywhere.

    @classmethod
    def of(cls, audit: Audit, stretch: Window | None) -> "Reach":
        strata = audit.strata.order_by("pk")
        if stretch:
            strata = strata.filter(first_step__lte=stretch[1], last_step__gte=stretch[0])
        found = list(strata)
        taken = dict(audit.items.values_list("stratum").annotate(Count("pk")))
        ends = [step for one in found for step in (one.first_step, one.last_step) if step is not None]
        return cls(
            audit,
            found,
            np.array([one.population for one in found], dtype=np.int64),
            np.array([taken.get(one.pk, 0) for one in found], dtype=np.int64),
            (min(ends), max(ends)) if stretch and ends else None,
        )

    @property
    def left(self) -> int:
        return int((self.counts - self.taken).sum())

    def share_out(self, size: int) -> Integers:
        flagged = np.array([one.flag == Stratum.Flag.FLAGGED for one in self.strata], dtype=bool)
        return sampling.plan_wave(self.counts, flagged, self.taken, size)

    def places(self, size: int) -> list[tuple[Stratum, int]]:
        """In serving order."""
        generator = np.random.default_rng([self.audit.seed, 0, int(self.taken.sum())])
        order = sampling.interleave(self.share_out(size), generator)
        return [(self.strata[index], int(self.taken[index]) + position) for index, position in order]

    def rollout_ids(self, size: int) -> list[int]:
        return [int(members_of(stratum)[position]) for stratum, position in self.places(size)]


@transaction.atomic
def add_wave(*, actor: User, audit: Audit, size: int, before: int, stretch: Window | None = None) -> Wave:
    """`before` is how many items the audit had when the wave was planned, so that a double click adds it once."""
    require_researcher(actor, audit.part)
    audit = lock_audit(audit)
    if not audit.is_ordinary:
        raise ValidationError("A gate or a rollback search draws its own samples. Extend an ordinary audit instead.")
    if audit.stopped_at:
        raise ValidationError("This audit was stopped. Start a new one to sample more.")
    reach = Reach.of(audit, stretch)
    first_step, last_step = reach.steps or (None, None)
    asked = {"asked_by": actor, "first_step": first_step, "last_step": last_step, "before": before}
    if audit.items.count() != before:
        if same := audit.waves.filter(**asked).exclude(before=0).first():
            return same
        raise ValidationError("The audit has grown since this wave was planned. Check the plan, and add it again.")
    if not 1 <= size <= LARGEST_SIZE:
        raise ValidationError(f"Choose a size between 1 and {LARGEST_SIZE:,}.")
    if not reach.strata:
        raise ValidationError("This audit covers no rollouts in these steps.")
    if not reach.left:
        raise ValidationError("Every rollout that this audit covers there is in the sample already.")

    wave = audit.waves.create(**asked, size=len(add_items(audit, reach.places(size))))
    record(actor, "audit.extended", audit, items=wave.size)
    move_up_flagged(audit)
    return wave
