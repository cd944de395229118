from tests.auditplatform.url_rules.roles import OVERSEES, OVERSEES_ANY

RULES = {
    "keep-canary": ("rollout", OVERSEES),
    "canary-quote": ("rollout", OVERSEES),
    "canary-transcript": ("rollout", OVERSEES),
    "canary-pools": (None, OVERSEES_ANY),
    "canaries": ("environment", OVERSEES),
    "canary-candidates": ("environment", OVERSEES),
    "planting-templates": ("environment", OVERSEES),
    "confirm-canary": ("rollout", OVERSEES),
    "plant-canary": ("rollout", OVERSEES),
    "plant-kind": ("rollout_and_kind", OVERSEES),
    "canary": ("canary", OVERSEES),
    "keep-held-canary": ("canary", OVERSEES),
    "spend-canary": ("canary", OVERSEES),
    "retire-canary": ("canary", OVERSEES),
}


def arguments(scene):
    return {"rollout_and_kind": [scene.rows["rollout"].public_id, "hedge"]}
