from tests.auditplatform.url_rules.roles import ADMIN, OVERSEES, OVERSEES_ANY, SIGNED_IN

RULES = {
    "endings": (None, SIGNED_IN),
    "deadlines": (None, ADMIN),
    "escalations": (None, OVERSEES_ANY),
    "next-unanimous": (None, OVERSEES_ANY),
    "escalation": ("escalation", OVERSEES),
    "escalation-escape": ("escalation", OVERSEES),
    "keep-escalation": ("escalation", OVERSEES),
    "escalation-quote": ("escalation", OVERSEES),
    "escalation-transcript": ("escalation", OVERSEES),
}
