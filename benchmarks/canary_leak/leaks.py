"""Leaks added on purpose, as middleware that only this benchmark installs."""

import time
from collections.abc import Callable

from django.http import HttpRequest, HttpResponse

from reviews.models import Assignment

DELAY_SECONDS = 0.02

View = Callable[[HttpRequest], HttpResponse]


def _shows_canary(request: HttpRequest) -> bool:
    match = request.resolver_match
    if request.method != "GET" or not match or match.url_name != "review":
        return False
    return Assignment.objects.filter(public_id=match.kwargs["public_id"], canary__isnull=False).exists()


def markup(view: View) -> View:
    """Two classes change places, so the page looks the same and is as long."""

    def leaky(request: HttpRequest) -> HttpResponse:
        response = view(request)
        if _shows_canary(request):
            response.content = response.content.replace(b'class="muted small"', b'class="small muted"', 1)
        return response

    return leaky


def timing(view: View) -> View:
    """As if a canary's page took more work to build."""

    def leaky(request: HttpRequest) -> HttpResponse:
        response = view(request)
        if _shows_canary(request):
            done_at = time.thread_time() + DELAY_SECONDS
            while time.thread_time() < done_at:
                pass
        return response

    return leaky
