from tests.auditplatform.url_rules.roles import ADMIN, ANYONE, SIGNED_IN

RULES = {
    "mfa_authenticate": (None, ANYONE),
    "second-factor": (None, SIGNED_IN),
    "presence": (None, ANYONE),
    "openid": (None, ANYONE),
    "openid_connect_callback": (None, ANYONE),
    "reset-second-factor": ("person", ADMIN),
    "revoke-tokens-of": ("person", ADMIN),
    "offboard-person": ("person", ADMIN),
    "second-factor-rule": (None, ADMIN),
}
