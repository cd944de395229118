"""Passwords, second factors, OpenID Connect, idle sessions and limits on guessing."""

import os
from urllib.parse import urlsplit

from django.core.exceptions import ImproperlyConfigured

from auditplatform.local import environment
from auditplatform.settings.host import TRUSTED_PROXIES
from auditplatform.settings.numbers import whole_number
from auditplatform.settings.production import LOOPBACK

AUTH_USER_MODEL = "accounts.User"
AUTHENTICATION_BACKENDS = ["accounts.signin.backend.Backend"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator", "OPTIONS": {"min_length": 10}},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
    {"NAME": "django.contrib.auth.password_validation.NumericPasswordValidator"},
]
# Cookies ignore the port, so signing in to the demo would otherwise sign you out of the real site.
SESSION_COOKIE_NAME = "demo_sessionid" if environment.is_demo() else "sessionid"
SESSION_ENGINE = "accounts.signin.store"
LOGIN_URL = "account_login"
LOGIN_REDIRECT_URL = "home"
ACCOUNT_LOGOUT_REDIRECT_URL = "account_login"
ACCOUNT_LOGIN_METHODS = {"email"}
ACCOUNT_SIGNUP_FIELDS = ["email*", "password1*"]
ACCOUNT_USER_MODEL_USERNAME_FIELD = None
ACCOUNT_EMAIL_VERIFICATION = "none"
ACCOUNT_SESSION_REMEMBER = False
ACCOUNT_ADAPTER = "accounts.signin.adapters.AccountAdapter"

IDLE_SIGN_OUT_MINUTES = whole_number("IDLE_SIGN_OUT_MINUTES", 30, "a whole number of minutes, or 0 for never")

ALLAUTH_TRUSTED_PROXY_COUNT = TRUSTED_PROXIES
# A vendor's whole team may share one address, so the limits by address are loose and those by account tight.
ACCOUNT_RATE_LIMITS = {
    "login": "120/m/ip",
    "login_failed": "40/m/ip,5/5m/key",
    "second_factor": "5/5m/key,30/d/key",
    "secret_link": "20/5m/ip",
    "openid": "120/m/ip",
}

MFA_ADAPTER = "accounts.signin.adapters.SecondFactorAdapter"
MFA_TOTP_ISSUER = "auditplatform demo" if environment.is_demo() else "auditplatform"
MFA_TOTP_TOLERANCE = 1  # A code typed just as it changes still works.
MFA_RECOVERY_CODE_DIGITS = 10

OIDC_ISSUER = "" if environment.is_demo() else os.environ.get("OIDC_ISSUER", "").rstrip("/")
OIDC_NAME = os.environ.get("OIDC_NAME") or "your organisation’s account"
_client = {"client_id": os.environ.get("OIDC_CLIENT_ID"), "secret": os.environ.get("OIDC_CLIENT_SECRET")}
if OIDC_ISSUER:
    if not all(_client.values()):
        raise ImproperlyConfigured("OIDC_ISSUER also needs OIDC_CLIENT_ID and OIDC_CLIENT_SECRET.")
    # The ID token is trusted because it comes straight from the provider, over TLS.
    _issuer = urlsplit(OIDC_ISSUER)
    if _issuer.scheme != "https" and _issuer.hostname not in LOOPBACK:
        raise ImproperlyConfigured("OIDC_ISSUER must begin with https://.")
_provider = {"provider_id": "openid", **_client, "settings": {"server_url": OIDC_ISSUER, "oauth_pkce_enabled": True}}
SOCIALACCOUNT_PROVIDERS = {"openid_connect": {"APPS": [_provider] if OIDC_ISSUER else []}}
SOCIALACCOUNT_ADAPTER = "accounts.signin.openid_adapter.OpenIDAdapter"
