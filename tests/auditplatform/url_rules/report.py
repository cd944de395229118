from findings.report.actions import prepare, sign
from tests.auditplatform.url_rules.roles import READS_RUNS, RESEARCHER

RULES = {
    "audit-report": ("audit", READS_RUNS),
    "ask-for-signature": ("audit", RESEARCHER),
    "unsigned-report-file": ("audit_and_kind", READS_RUNS),
    "check-report": ("draft", {"lead"}),
    "prepared-report-file": ("draft_and_kind", {"lead"}),
    "report": ("report", READS_RUNS),
    "report-file": ("report_and_kind", READS_RUNS),
}


def arguments(scene):
    lead, audit = scene.people["lead"], scene.rows["audit"]
    draft = prepare(actor=lead, audit=audit, stance="dissent", statement="A worry about a secret.")
    report = sign(actor=lead, draft=draft)
    return {
        "audit_and_kind": [audit.public_id, "csv"],
        "draft": draft.public_id,
        "draft_and_kind": [draft.public_id, "html"],
        "report": report.public_id,
        "report_and_kind": [report.public_id, "html"],
    }
