import random

from reviews.actions import cases, dispatch, pauses, weighing


def sweep(rng: random.Random = dispatch.UNGUESSABLE) -> None:
    """Re-derives from PostgreSQL whatever is due, so that a lost job loses nothing."""
    weighing.weigh_finished()
    pauses.apply_due_pauses()
    dispatch.expire_leases()
    cases.escalate_stranded()
    dispatch.fill_queues(rng)
