"""Ends idle sessions, and holds back those that owe a second factor. Neither costs a query."""

from collections.abc import Callable
from typing import Any

from django.conf import settings
from django.contrib import messages
from django.contrib.auth import logout
from django.contrib.auth.middleware import get_user
from django.http import HttpRequest, HttpResponse, HttpResponseForbidden
from django.shortcuts import redirect

from accounts.models import User
from accounts.signin import sessions


class SessionRules:
    """It goes before LoginRequiredMiddleware, which sends whoever is signed out here to the sign-in page."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        return self.get_response(request)

    def process_view(self, request: HttpRequest, view: Callable[..., Any], *_: object) -> HttpResponse | None:
        user = request.user = get_user(request)  # Not the lazy stand-in, which makes each use of it slower.
        if not isinstance(user, User):
            return None
        left = sessions.seconds_left(request)
        if left is not None and left <= 0:
            _sign_out(request, f"You were signed out after {settings.IDLE_SIGN_OUT_MINUTES} minutes without activity.")
            return None
        sessions.note_activity(request)
        if not (sessions.owes_a_code(request, user) and getattr(view, "login_required", True)):
            return None
        if not sessions.is_fresh(request):
            _sign_out(request, "Your clearance now needs two-step sign-in. Sign in again to set it up.")
        elif request.resolver_match and request.resolver_match.url_name != "second-factor":
            return HttpResponseForbidden() if _from_a_script(request) else redirect("second-factor")
        return None


def _sign_out(request: HttpRequest, reason: str) -> None:
    logout(request)
    if not _from_a_script(request):
        messages.info(request, reason)


def _from_a_script(request: HttpRequest) -> bool:
    return "HX-Request" in request.headers or request.headers.get("Sec-Fetch-Mode", "navigate") != "navigate"
