from collections.abc import Callable
from functools import wraps
from typing import Any

from django.http import HttpResponse

from accounts.access import require
from accounts.http import Request


def admins_only(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    """Goes above `require_POST`, so that a 405 tells nobody else that the page exists."""

    @wraps(view)
    def guarded(request: Request, **arguments: Any) -> HttpResponse:
        require(request.user.is_admin)
        return view(request, **arguments)

    return guarded
