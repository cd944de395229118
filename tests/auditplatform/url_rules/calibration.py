from tests.auditplatform.url_rules.roles import ADMIN, MANAGERS

RULES = {
    "calibration": (None, MANAGERS),
    "pause": ("pause", ADMIN),
}
