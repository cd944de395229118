from tests.auditplatform.url_rules.roles import READS_RUNS, RESEARCHER, TOKEN_ONLY

RULES = {
    "lifecycle": ("environment", READS_RUNS | {"red_teamer", "designer"}),
    "send-environment-back": ("environment", RESEARCHER | {"red_teamer"}),
    "freeze-environment": ("environment", RESEARCHER | {"designer"}),
    "lift-freeze": ("environment", RESEARCHER),
    "retire-environment": ("environment", RESEARCHER),
    "api-cleared": (None, TOKEN_ONLY),
}
