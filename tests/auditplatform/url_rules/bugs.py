from tests.auditplatform.url_rules.roles import OVERSEES, RESEARCHER, SIGNED_IN, TOKEN_ONLY
from tests.lifecycle.bug_reports import file_reports

RULES = {
    "bug-queue": (None, SIGNED_IN),
    "bug-reports": ("environment", OVERSEES | {"designer"}),
    "bug-policy": ("environment", RESEARCHER),
    "bug": ("bug", OVERSEES),
    "split-bug-report": ("bug_report", OVERSEES),
    "api-bug-reports": (None, TOKEN_ONLY),
    "api-bug-briefing": (None, TOKEN_ONLY),
    "api-bug-report": ("bug_report", TOKEN_ONLY),
}


def arguments(scene):
    _, duplicate = file_reports(scene.environment, count=2)
    return {"bug": duplicate.bug.public_id, "bug_report": duplicate.public_id}
