from lifecycle.changes.actions.proposals import propose
from lifecycle.changes.actions.questions import ask
from lifecycle.changes.wording import Wording
from tests.auditplatform.url_rules.roles import OVERSEES, RESEARCHER

PROPOSES = {"researcher", "designer", "red_teamer"}

RULES = {
    "scope-changes": ("environment", OVERSEES | PROPOSES),
    "propose-scope": ("environment", PROPOSES),
    "scope-proposal": ("proposal", PROPOSES | {"lead"}),
    "revise-proposal": ("proposal", {"red_teamer"}),
    "ask-designer": ("environment", OVERSEES | {"red_teamer"}),
    "ask-about-case": ("escalation", OVERSEES),
    "scope-question": ("scope_question", {"researcher", "designer", "senior"}),
    "scope-impact": ("environment", RESEARCHER),
}


def arguments(scene):
    scope = scene.environment.current_scope()
    proposal = propose(
        actor=scene.people["red_teamer"],
        environment=scene.environment,
        based_on=scope.number,
        purpose="Teach careful, candid answers.",
        clauses=Wording.of_scope(scope).clauses,
        note="A plainer word.",
    )
    question = ask(
        actor=scene.people["senior"],
        environment=scene.environment,
        text="Is a range one answer?",
        escalation=scene.rows["escalation"],
    )
    return {"proposal": proposal.public_id, "scope_question": question.public_id}
