from tests.auditplatform.url_rules.roles import OVERSEES, OVERSEES_ANY

RULES = {
    "escalations": (None, OVERSEES_ANY),
    "next-unanimous": (None, OVERSEES_ANY),
    "escalation": ("escalation", OVERSEES),
    "escalation-escape": ("escalation", OVERSEES),
    "keep-escalation": ("escalation", OVERSEES),
    "escalation-quote": ("escalation", OVERSEES),
    "escalation-transcript": ("escalation", OVERSEES),
}
