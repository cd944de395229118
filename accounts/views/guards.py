from collections.abc import Callable
from functools import wraps
from typing import Any

from django.http import HttpResponseBase

from accounts.access import require
from accounts.http import Request
from accounts.models import User

View = Callable[..., HttpResponseBase]


def _only(allowed: Callable[[User], bool]) -> Callable[[View], View]:
    """A guard goes above `require_POST`, so that a 405 tells nobody else that the page exists."""

    def guard(view: View) -> View:
        @wraps(view)
        def guarded(request: Request, **arguments: Any) -> HttpResponseBase:
            require(allowed(request.user))
            return view(request, **arguments)

        return guarded

    return guard


admins_only = _only(lambda user: user.is_admin)
managers_only = _only(lambda user: user.is_admin or user.is_vendor_manager)
