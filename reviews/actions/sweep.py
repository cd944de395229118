import random

from reviews.actions import cases, leases, offers, pauses, priority, weighing
from reviews.calibration import sweep as calibration
from reviews.canaries import sweep as canaries
from reviews.escalations import sweep as escalations


def sweep(rng: random.Random = offers.UNGUESSABLE) -> None:
    """Re-derives from PostgreSQL whatever is due, so that a lost job loses nothing."""
    weighing.weigh_finished()
    pauses.apply_due_pauses()
    leases.expire_leases()
    cases.escalate_stranded()
    escalations.sweep()
    canaries.sweep()
    calibration.sweep()
    priority.sweep()
    offers.fill_queues(rng)
