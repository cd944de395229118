from tests.auditplatform.url_rules.roles import GRANTED, READS_RUNS, RESEARCHER, RESEARCHERS

RULES = {
    "environments": (None, RESEARCHERS | {"lead", "lead_elsewhere", "red_teamer", "designer"}),
    "new-environment": (None, RESEARCHERS),
    "environment-settings": ("environment", RESEARCHER),
    "environment-design": ("environment", READS_RUNS | {"red_teamer", "designer"}),
    "edit-design": ("environment", {"researcher", "designer"}),
    "scope": ("environment", GRANTED | RESEARCHER),
    "edit-scope": ("environment", {"researcher", "designer"}),
    "grants": ("environment", RESEARCHER),
    "grant-team": ("environment", RESEARCHER),
    "extend-grant": ("grant", RESEARCHER),
    "revoke-grant": ("grant", RESEARCHER),
}
