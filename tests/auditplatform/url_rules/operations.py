from tests.auditplatform.url_rules.roles import ADMIN, TOKEN_ONLY

RULES = {"site-health": (None, ADMIN), "metrics": (None, TOKEN_ONLY)}
