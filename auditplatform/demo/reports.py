"""A report on the quiz that a simulated lead has signed, and one on the ward that waits for the demo's lead."""

from accounts.actions import create_user
from auditplatform.demo.lab import Lab
from auditplatform.simulation.team import Team, assign
from findings.report.actions import ask_for_signature, prepare, sign
from findings.report.models import Stance
from reviews.models import Audit
from scopes.models import Role

STATEMENT = "Simulated: this is a fair account of the reviews so far. Mend the grader before training on it again."


def fill(lab: Lab) -> None:
    researcher, environment = lab.people["researcher"], lab.quiz.environment
    lead = create_user(
        actor=lab.admin,
        email="simulated-lead@example.org",
        name="Simulated lead auditor",
        tier=environment.tier,
        organisation=lab.vendor,
        is_simulated=True,
    )
    assign(admin=lab.admin, researcher=researcher, user=lead, environment=environment, role=Role.LEAD)
    sign(actor=lead, draft=prepare(actor=lead, audit=_audit(lab.quiz), stance=Stance.SIGN_OFF, statement=STATEMENT))
    ask_for_signature(actor=researcher, audit=_audit(lab.ward))


def _audit(team: Team) -> Audit:
    return Audit.objects.filter(part__environment=team.environment, purpose=Audit.Purpose.ESTIMATE).earliest("pk")
