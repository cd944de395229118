from tests.auditplatform.url_rules.roles import OVERSEES, OVERSEES_ANY

RULES = {
    "keep-canary": ("rollout", OVERSEES),
    "canary-quote": ("rollout", OVERSEES),
    "canary-transcript": ("rollout", OVERSEES),
    "canary-pools": (None, OVERSEES_ANY),
    "canaries": ("environment", OVERSEES),
    "canary-candidates": ("environment", OVERSEES),
    "confirm-canary": ("rollout", OVERSEES),
    "retire-canary": ("canary", OVERSEES),
}
