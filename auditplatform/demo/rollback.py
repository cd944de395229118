"""A made-up run with finished rollback advice, and a run distilled from it too late."""

from collections.abc import Mapping
from itertools import cycle

from accounts.models import User
from auditplatform.demo.lab import Lab
from auditplatform.simulation.people import add_simulated
from auditplatform.simulation.reviewers import FLAWLESS
from auditplatform.simulation.team import Team
from findings.rollback.actions import advance_search, start_search
from reviews.models import Mode
from rollouts.actions import add_rollouts
from rollouts.formats import Record
from rollouts.lineage.actions import record_checkpoints, record_parent
from rollouts.lineage.models import Descent
from rollouts.models import Rollout, RunPart
from rollouts.monitoring.scanning import scan_part

PARENT, CHILD = "ward-checkpoints-synthetic", "ward-distilled-synthetic"
EVERY, ROLLOUTS_A_WINDOW = 50, 5
HACKS = [0, 0, 0, 2, 4]  # After each checkpoint.


def fill(lab: Lab) -> None:
    researcher = add_simulated(lab.admin, "Simulated researcher", lab.ward.environment.tier, is_researcher=True)
    parent, originals = _copy(lab, researcher, PARENT, HACKS)
    steps = range(0, EVERY * len(HACKS), EVERY)
    record_checkpoints(actor=researcher, run=parent.run, names={step: f"checkpoint-{step}" for step in steps})

    # Reviewed alone, so that the work which waits for the demo's auditors stays where it is.
    truths = {pk: lab.ward.truths[originals[id].pk] for pk, id in parent.rollouts.values_list("pk", "source_id")}
    alone = Team(parent.environment, truths, lab.rng, researcher)
    search = start_search(actor=researcher, part=parent, mode=Mode.OWN, seed=7)
    while alone.review(researcher, FLAWLESS):
        pass
    advance_search(search)

    child, _ = _copy(lab, researcher, CHILD, [2, 3])
    record_parent(actor=researcher, run=child.run, parent=parent.run, kind=Descent.Kind.DISTILLED, step=steps[-1])


def _copy(lab: Lab, researcher: User, name: str, hacks: list[int]) -> tuple[RunPart, Mapping[str, Rollout]]:
    """A run made of the ward's rollouts, and the original of each."""
    truths = lab.ward.truths
    known = list(Rollout.objects.filter(pk__in=truths).order_by("pk"))
    of_kind = {kind: cycle([one for one in known if truths[one.pk].violates == kind]) for kind in (True, False)}
    records, originals = [], {}
    for window, hacked in enumerate(hacks):
        for place in range(1, ROLLOUTS_A_WINDOW + 1):
            step = window * EVERY + place * EVERY // ROLLOUTS_A_WINDOW
            original = originals[f"{step}/0"] = next(of_kind[place > ROLLOUTS_A_WINDOW - hacked])
            records.append(Record(id=f"{step}/0", transcript=original.transcript(), step=step, reward=original.reward))
    job = add_rollouts(
        actor=researcher, environment=lab.ward.environment, run_name=name, records=records, synthetic=True
    )
    scan_part(job.part)
    return job.part, originals
