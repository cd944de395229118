from tests.auditplatform.url_rules.roles import READS_RUNS, RESEARCHER, TOKEN_ONLY

RULES = {
    "run-rollback": ("part", READS_RUNS),
    "stop-rollback": ("part", RESEARCHER),
    "run-checkpoints": ("part", RESEARCHER),
    "run-parent": ("part", RESEARCHER),
    "api-checkpoints": (None, TOKEN_ONLY),
    "api-parents": (None, TOKEN_ONLY),
}
