"""How often a caller may call. The counts are in PostgreSQL, so they hold across processes and with Redis down."""

from typing import Any

from allauth.account.adapter import get_adapter
from django.conf import settings
from django.core.exceptions import ImproperlyConfigured, PermissionDenied
from django.db.models import Case, F, Q, When
from django.db.models.functions import Greatest
from django.utils import timezone
from rest_framework.exceptions import Throttled
from rest_framework.request import Request
from rest_framework.throttling import SimpleRateThrottle

from scopes.models import Token


def count_call(token: Token) -> None:
    """By the minute of the clock, in the one statement that notes the token's use."""
    now = timezone.now()
    same_minute = Q(last_used_at__gte=now.replace(second=0, microsecond=0))
    limit = settings.API_CALLS_A_MINUTE["trainer" if token.kind == Token.Kind.TRAINER else "researcher"]
    counted = Token.objects.filter(~same_minute | Q(calls_that_minute__lt=limit), pk=token.pk).update(
        calls_that_minute=Case(When(same_minute, then=F("calls_that_minute") + 1), default=1),
        last_used_at=Greatest("last_used_at", now),  # A slower request must not turn the minute back.
    )
    if not counted:
        raise Throttled(60 - now.second, f"This token may make {limit:,} calls a minute.")


def count_key(request: Request, key_id: int) -> None:
    _CachedCount("researcher", f"key:{key_id}").add(request, "This key has made too many calls.")


def count_bad_token(request: Request) -> None:
    """Good tokens are not held back by it, or one stale script would stop every trainer behind the same address."""
    try:
        address = get_adapter().get_client_ip(request._request)  # Trusts the same proxies as sign-in does.
    except (PermissionDenied, ImproperlyConfigured):
        address = "unknown"
    _CachedCount("bad_token", f"address:{address}").add(request, "Too many bad tokens came from this address.")


class _CachedCount(SimpleRateThrottle):
    """For callers that have no row to count in."""

    def __init__(self, limit: str, caller: str) -> None:
        self.rate, self.caller = f"{settings.API_CALLS_A_MINUTE[limit]}/minute", caller
        super().__init__()

    def get_cache_key(self, request: Request, view: Any) -> str:
        return f"api:{self.caller}"

    def add(self, request: Request, refusal: str) -> None:
        if not self.allow_request(request, None):  # type: ignore[arg-type]
            raise Throttled(max(1, self.wait() or 60), refusal)
