from tests.auditplatform.url_rules.roles import ANYONE, READS_RUNS, RESEARCHER, RESEARCHERS, TOKEN_ONLY

RULES = {
    "upload": (None, RESEARCHERS),
    "pending-upload": ("upload", RESEARCHER),
    "cancel-upload": ("upload", RESEARCHER),
    "delete-mapping": ("mapping", RESEARCHER),
    "import": ("import", RESEARCHER),
    "remove-import": ("import", RESEARCHER),
    "export": ("part", RESEARCHER),
    "environment-reward": ("environment", RESEARCHER),
    "rollout": ("rollout", READS_RUNS),
    "browse": ("part", READS_RUNS),
    "beside": ("two_rollouts", READS_RUNS),
    "send-to-review": ("rollout", RESEARCHER),
    "tokens": (None, RESEARCHERS),
    "revoke-token": ("token", RESEARCHER),
    "api-schema": (None, ANYONE),
    "api-environments": (None, TOKEN_ONLY),
    "api-runs": (None, TOKEN_ONLY),
    "api-rollouts": (None, TOKEN_ONLY),
    "api-rollout": ("rollout", TOKEN_ONLY),
}
