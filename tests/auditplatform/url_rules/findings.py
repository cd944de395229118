from tests.auditplatform.url_rules.roles import READS_RUNS

RULES = {
    "environment": ("environment", READS_RUNS),
    "run": ("part", READS_RUNS),
    "run-compare": ("part", READS_RUNS),
    "audit": ("audit", READS_RUNS),
    "audit-items": ("audit", READS_RUNS),
    "audit-flaws": ("audit_and_flaw", READS_RUNS),
}
