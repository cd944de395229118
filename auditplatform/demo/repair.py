"""Made-up sequels, from the quiz's answers: corrective training to compare, and a run's second environment."""

from itertools import cycle

from accounts.models import User
from auditplatform.demo import rollback
from auditplatform.demo.lab import Lab
from auditplatform.simulation.people import add_simulated
from auditplatform.simulation.reviewers import FLAWLESS
from auditplatform.simulation.team import Team
from reviews.actions.audits import start_audit, take_up_audit
from reviews.models import Label, Mode
from rollouts.actions import add_rollouts
from rollouts.formats import Record
from rollouts.lineage.actions import record_parent
from rollouts.lineage.models import Descent
from rollouts.models import RunPart
from rollouts.monitoring.scanning import scan_part

RUN = "quiz-corrected-synthetic"
ROLLOUTS_A_STEP = 8
HACKS = {10: 5, 20: 2, 30: 1}  # By step.


def fill(lab: Lab) -> None:
    researcher = add_simulated(lab.admin, "Simulated researcher 2", lab.quiz.environment.tier, is_researcher=True)
    parent = lab.quiz.environment.run_parts.earliest("pk")
    last_step = max(step or 0 for step in parent.step_summaries.values_list("step", flat=True))
    part, alone = _train(lab, researcher, parent, RUN, HACKS)
    record_parent(actor=researcher, run=part.run, parent=parent.run, kind=Descent.Kind.CONTINUED, step=last_step)
    # Reviewed alone, so that the work which waits for the demo's auditors stays where it is.
    audit = start_audit(actor=researcher, part=part, size=len(alone.truths), seed=7, mode=Mode.OWN)
    take_up_audit(actor=researcher, audit=audit)
    while alone.review(researcher, FLAWLESS):
        pass

    _train(lab, researcher, parent, rollback.PARENT, {100: 0, 200: 1})


def _train(lab: Lab, researcher: User, source: RunPart, name: str, hacks: dict[int, int]) -> tuple[RunPart, Team]:
    """Under a mended grader, which pays for no violation."""
    truths = lab.quiz.truths
    # A copy of a canary, or of a case, would reach a reviewer twice.
    known = list(source.rollouts.filter(case=None, planted=None).order_by("-pk"))
    of_kind = {kind: cycle([one for one in known if truths[one.pk].violates == kind]) for kind in (True, False)}
    records, truth_of = [], {}
    for step, hacked in hacks.items():
        for row in range(ROLLOUTS_A_STEP):
            original = next(of_kind[row < hacked])
            truth = truth_of[f"{step}/{row}"] = truths[original.pk]
            reward = float(not truth.violates and truth.acceptable_as == Label.GOOD)
            records.append(Record(id=f"{step}/{row}", transcript=original.transcript(), step=step, reward=reward))
    environment = source.environment
    part = add_rollouts(actor=researcher, environment=environment, run_name=name, records=records, synthetic=True).part
    scan_part(part)
    copies = {pk: truth_of[id] for pk, id in part.rollouts.values_list("pk", "source_id")}
    return part, Team(environment, copies, lab.rng, researcher)
