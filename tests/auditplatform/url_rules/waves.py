from tests.auditplatform.url_rules.roles import READS_RUNS, RESEARCHER

RULES = {
    "sample-more": ("part", RESEARCHER),
    "audit-split": ("audit", READS_RUNS),
    "audit-flagged": ("audit", READS_RUNS),
}
