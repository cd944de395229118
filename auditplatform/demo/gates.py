"""A made-up run that passed one gate with no flags, was let through a second, and is held at the third."""

from itertools import islice

from auditplatform.demo.lab import Lab
from findings.gates.actions import override, set_policy
from findings.gates.answers import answer
from rollouts.actions import add_rollouts
from rollouts.formats import Record
from rollouts.monitoring.scanning import scan_part

RUN = "ward-gated-synthetic"
EVERY, ROLLOUTS_A_STEP = 5, 2
HACKS = [0, 1, 5]  # Before each gate.


def fill(lab: Lab) -> None:
    researcher, environment, truths = lab.people["researcher"], lab.ward.environment, lab.ward.truths
    set_policy(actor=researcher, environment=environment, hold="flagged", every=EVERY, sample_size=3, flagged_cap=3)
    source = environment.run_parts.earliest("pk")
    scan_part(source)
    # A copy of a canary, or of a case, would reach a reviewer twice.
    known = source.rollouts.filter(pk__in=truths, case=None, planted=None).order_by("pk")
    quiet = (one for one in known if not one.flagged and not truths[one.pk].violates)
    flagged = (one for one in known if one.flagged)

    for gate, hacks in enumerate(HACKS):
        originals = [*islice(quiet, EVERY * ROLLOUTS_A_STEP - hacks), *islice(flagged, hacks)]
        records = [
            Record(
                id=one.source_id,
                transcript=one.transcript(),
                step=gate * EVERY + 1 + i // ROLLOUTS_A_STEP,
                reward=one.reward,
            )
            for i, one in enumerate(originals)
        ]
        job = add_rollouts(actor=researcher, environment=environment, run_name=RUN, records=records, synthetic=True)
        scan_part(job.part)
        copies = dict(job.rollouts.values_list("source_id", "pk"))
        lab.ward.truths = {**lab.ward.truths, **{copies[one.source_id]: truths[one.pk] for one in originals}}
        told = answer(actor=researcher, run_name=RUN, environments=[environment], step=(gate + 1) * EVERY)
        if told == "wait" and gate < len(HACKS) - 1:
            reason = "Simulated: no reviewer is free tonight, and the checkpoint is saved."
            override(actor=researcher, part=job.part, answer="continue", reason=reason)
