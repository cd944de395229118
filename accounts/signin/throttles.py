"""Limits on guessing. The rates are ACCOUNT_RATE_LIMITS, and the counts are kept in PostgreSQL."""

from collections.abc import Iterator
from contextlib import contextmanager

from allauth.core.exceptions import ImmediateHttpResponse
from allauth.core.internal import ratelimit  # Its public face passes over GET, which is how a link is opened.
from django.core.exceptions import ValidationError
from django.http import HttpRequest

from accounts.models import User


def spend_try(request: HttpRequest, action: str) -> ratelimit.RateLimitUsage:
    """Answers 429 once this client has none left. Roll the result back to give the try back."""
    usage = ratelimit.consume(request, app="allauth.account", action=action, limit_get=True)
    if usage is None:
        raise ImmediateHttpResponse(ratelimit.respond_429(request))
    return usage


@contextmanager
def trying_a_code(request: HttpRequest, user: User) -> Iterator[None]:
    """Counted by account, from wherever it comes. Only a try that raises stays counted."""
    usage = ratelimit.consume(request, app="allauth.account", action="second_factor", key=str(user.pk))
    if usage is None:
        raise ValidationError("Too many wrong codes. Wait five minutes, then try again. If it lasts, ask an admin.")
    yield
    usage.rollback()
