from rollouts.monitoring.actions import add_pattern
from tests.auditplatform.url_rules.roles import READS_RUNS, RESEARCHER, TOKEN_ONLY

RULES = {
    "monitors": ("environment", READS_RUNS),
    "new-pattern": ("environment", RESEARCHER),
    "language-model-monitor": ("environment", RESEARCHER),
    "monitor": ("monitor", RESEARCHER),
    "run-monitors": ("part", READS_RUNS),
    "api-scans": (None, TOKEN_ONLY),
}


def arguments(scene):
    pattern = add_pattern(actor=scene.researcher, environment=scene.environment, name="Ones", pattern="number 1")
    return {"monitor": pattern.public_id}
