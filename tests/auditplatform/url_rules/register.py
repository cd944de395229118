from findings.register.actions import open_finding
from tests.auditplatform.url_rules.roles import READS_RUNS, TOKEN_ONLY

READS_FINDINGS = READS_RUNS | {"designer"}
RULES = {
    "findings": ("environment", READS_FINDINGS),
    "new-finding": ("environment", READS_RUNS),
    "finding": ("finding", READS_FINDINGS),
    "edit-finding": ("finding", READS_FINDINGS),
    "regression-set": ("finding", READS_FINDINGS),
    "change-regression-set": ("finding", READS_FINDINGS),
    "score-sheet": ("finding", READS_FINDINGS),
    "api-regression-set": ("finding", TOKEN_ONLY),
    "api-regression-scores": ("finding", TOKEN_ONLY),
}


def arguments(scene):
    finding = open_finding(
        actor=scene.researcher,
        environment=scene.environment,
        key="rules",
        title="A worry about a secret.",
        kind="escape",
        cause="flaw:escape",
    )
    return {"finding": finding.public_id}
