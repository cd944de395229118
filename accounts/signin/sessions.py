"""What a session remembers: when it began, when its person last did something, and whether they gave a code."""

import time

from django.conf import settings
from django.contrib.auth.signals import user_logged_in
from django.dispatch import receiver
from django.http import HttpRequest

from accounts.models import User

SIGNED_IN_AT, ACTIVE_AT, CODE_GIVEN_BY = "signed_in_at", "active_at", "code_given_by"
# Activity is written down only this often, so most requests write nothing.
NOTED_EVERY = 60
FRESH_FOR = 20 * 60


@receiver(user_logged_in)
def note_sign_in(request: HttpRequest, **_: object) -> None:
    request.session[SIGNED_IN_AT] = request.session[ACTIVE_AT] = time.time()


def is_fresh(request: HttpRequest) -> bool:
    """Only someone who has just signed in may add an app. An unattended browser must not be enough."""
    return bool(time.time() - request.session.get(SIGNED_IN_AT, 0) < FRESH_FOR)


def note_code(request: HttpRequest, user: User) -> None:
    request.session[CODE_GIVEN_BY] = user.pk


def owes_a_code(request: HttpRequest, user: User) -> bool:
    return user.tier.requires_second_factor and request.session.get(CODE_GIVEN_BY) != user.pk


def note_activity(request: HttpRequest) -> None:
    # Every poll is a GET by htmx. A person's own clicks and keys are reported by presence.js in any case.
    polling = request.method == "GET" and "HX-Request" in request.headers
    if polling or "X-Background" in request.headers or not settings.IDLE_SIGN_OUT_MINUTES:
        return
    if time.time() - request.session.get(ACTIVE_AT, 0) >= NOTED_EVERY:
        request.session[ACTIVE_AT] = time.time()


def seconds_left(request: HttpRequest) -> float | None:
    """None: no limit. It allows for activity that was not written down, so nobody is signed out early."""
    if not settings.IDLE_SIGN_OUT_MINUTES:
        return None
    idle: float = time.time() - request.session.get(ACTIVE_AT, time.time())
    return float(settings.IDLE_SIGN_OUT_MINUTES * 60 + NOTED_EVERY - idle)
