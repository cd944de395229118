"""What production refuses to start without."""

from collections.abc import Iterator, Mapping
from urllib.parse import urlsplit

from django.core.exceptions import ImproperlyConfigured

LOOPBACK = ("localhost", "127.0.0.1", "::1")
SHORTEST_SECRET = 50
# Random hexadecimal text of that length has fewer with a chance far below one in a billion.
FEWEST_CHARACTERS = 8
MAKE_SECRET = "Make one with: openssl rand -hex 32"


def refuse_if_unsafe(variables: Mapping[str, str]) -> None:
    """Names every fault at once, and never repeats a value."""
    if faults := list(_faults(variables)):
        raise ImproperlyConfigured("\n- ".join(["auditplatform will not start in production:", *faults]))


def _faults(variables: Mapping[str, str]) -> Iterator[str]:
    secret = variables.get("SECRET_KEY", "").strip()
    if not secret:
        yield f"SECRET_KEY is not set. {MAKE_SECRET}"
    elif len(secret) < SHORTEST_SECRET or len(set(secret)) < FEWEST_CHARACTERS or secret.startswith("django-insecure"):
        yield f"SECRET_KEY is too easy to guess: it needs {SHORTEST_SECRET} or more random characters. {MAKE_SECRET}"
    if not _is_safe_address(variables.get("PUBLIC_URL", "")):
        yield "PUBLIC_URL must be the site's address, with HTTPS and no path, such as https://audit.example.org"
    for name in ("DATABASE_URL", "REDIS_URL"):
        if not variables.get(name):
            yield f"{name} is not set."
    if variables.get("AUDITPLATFORM_DEMO") == "1":
        yield "The demo prints its passwords, so it does not run in production."


def _is_safe_address(url: str) -> bool:
    """Plain HTTP will do for a trial on one's own machine."""
    try:
        parts = urlsplit(url)
    except ValueError:
        return False
    is_private = parts.scheme == "https" or (parts.scheme == "http" and parts.hostname in LOOPBACK)
    return is_private and bool(parts.hostname) and not (parts.path.strip("/") or parts.query or parts.username)
