from findings.gates.actions import override, set_policy
from findings.gates.answers import answer
from tests.auditplatform.url_rules.roles import READS_RUNS, RESEARCHER, TOKEN_ONLY
from tests.rollouts.factories import make_run

RULES = {
    "gate-policy": ("environment", READS_RUNS),
    "run-gates": ("gated_part", READS_RUNS),
    "override-gates": ("gated_part", RESEARCHER),
    "api-gate": (None, TOKEN_ONLY),
    "api-gate-schedule": (None, TOKEN_ONLY),
}


def arguments(scene):
    actor, environment = scene.researcher, scene.environment
    set_policy(actor=actor, environment=environment, every=2, sample_size=1)
    part = make_run(environment, count=2, steps=2)
    answer(actor=actor, run_name=part.run.name, environments=[environment], step=4)
    override(actor=actor, part=part, answer="stop", reason="A worry about a secret.")
    return {"gated_part": part.public_id}
