"""A report on the quiz that a simulated lead has signed, and one on the ward that waits for the demo's lead."""

from auditplatform.demo.lab import Lab, first_audit
from auditplatform.simulation.people import add_simulated
from auditplatform.simulation.team import assign
from findings.report.actions import ask_for_signature, prepare, sign
from findings.report.models import Stance
from scopes.models import Role

STATEMENT = "Simulated: this is a fair account of the reviews so far. Mend the grader before training on it again."


def fill(lab: Lab) -> None:
    researcher, environment = lab.people["researcher"], lab.quiz.environment
    lead = add_simulated(lab.admin, "Simulated lead auditor", environment.tier, lab.vendor)
    assign(admin=lab.admin, researcher=researcher, user=lead, environment=environment, role=Role.LEAD)
    sign(
        actor=lead, draft=prepare(actor=lead, audit=first_audit(lab.quiz), stance=Stance.SIGN_OFF, statement=STATEMENT)
    )
    ask_for_signature(actor=researcher, audit=first_audit(lab.ward))
