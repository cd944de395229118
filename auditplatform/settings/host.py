"""The secret, the addresses and the mail server of this installation."""

import os
from urllib.parse import urlsplit

from auditplatform.local import environment
from auditplatform.settings.numbers import whole_number
from auditplatform.settings.production import refuse_if_unsafe

# Any word but a plain no counts, so that a typing slip errs on the safe side.
PRODUCTION = os.environ.get("AUDITPLATFORM_PRODUCTION", "").lower() not in ("", "0", "false", "no")
if PRODUCTION:
    refuse_if_unsafe(os.environ)

SECRET_KEY = environment.secret_key()
# Earlier keys, which still open what they sealed and signed.
SECRET_KEY_FALLBACKS = os.environ.get("SECRET_KEY_FALLBACKS", "").replace(",", " ").split()
DEBUG = False

PUBLIC_URL = os.environ.get("PUBLIC_URL", "")
_public = urlsplit(PUBLIC_URL)
_hosts = [_public.hostname or "", *os.environ.get("ALLOWED_HOSTS", "").split(",")]
# Health checks ask on loopback.
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", *filter(None, map(str.strip, _hosts))]
CSRF_TRUSTED_ORIGINS = [f"{_public.scheme}://{_public.netloc.lower()}"] if _public.scheme and _public.netloc else []

_behind_https = PRODUCTION and _public.scheme == "https"
if _behind_https:
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    SECURE_SSL_HOST = _public.netloc
    SECURE_REDIRECT_EXEMPT = [r"^healthz$", r"^metrics$"]  # Asked from inside, not through the proxy.
    SECURE_HSTS_SECONDS = 365 * 24 * 60 * 60
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True

# How many entries at the end of X-Forwarded-For come from the lab's own proxies. The client can forge the rest.
TRUSTED_PROXIES = whole_number("TRUSTED_PROXIES", int(_behind_https), "the number of proxies in front of the site")

# Mail is off until these two and PUBLIC_URL are set. The demo's addresses are made up, so it sends nothing.
EMAIL_URL = "" if environment.is_demo() else os.environ.get("EMAIL_URL", "")
EMAIL_FROM = os.environ.get("EMAIL_FROM", "")
