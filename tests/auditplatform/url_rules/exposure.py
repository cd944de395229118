from tests.auditplatform.url_rules.roles import ADMIN, RESEARCHER, RESEARCHERS

RULES = {
    "exposure": (None, RESEARCHERS),
    "exposure-limits": (None, RESEARCHERS | ADMIN),
    "accept-exposure": ("holder", RESEARCHER),
    "environment-conflicts": ("environment", RESEARCHER),
}


def arguments(scene):
    return {"holder": scene.people["auditor"].public_id}
