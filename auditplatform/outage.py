"""What people and programs are told while the database is away."""

import sys

from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string
from django.views import defaults

RETRY_SECONDS = 5
# No code means that no server answered. The others are for a broken connection, and a server that stops or starts.
AWAY = ("08", "57P")


def server_error(request: HttpRequest) -> HttpResponse:
    """Django's handler for error 500, which is reached from middleware too: reading the session is what fails first."""
    if not is_outage(sys.exception()):
        return defaults.server_error(request)
    headers = {"Retry-After": str(RETRY_SECONDS), "Cache-Control": "no-store"}
    if request.path.startswith("/api/"):
        detail = "The database is away for a moment. Send the same request again."
        return JsonResponse({"detail": detail}, status=503, headers=headers)
    was_sending = request.method == "POST"
    if not was_sending:  # A refresh would fetch the address, and drop the form that a reload sends again.
        headers["Refresh"] = str(RETRY_SECONDS)
    return HttpResponse(render_to_string("503.html", {"was_sending": was_sending}), status=503, headers=headers)


def is_outage(error: BaseException | None) -> bool:
    """A deadlock or a full disk is no outage: waiting does not mend it."""
    if not isinstance(error, OperationalError | InterfaceError):
        return False
    code = getattr(error.__cause__, "sqlstate", None)
    return code is None or code.startswith(AWAY)
