from django.http import HttpRequest
from django_htmx.middleware import HtmxDetails

from accounts.models import User


class Request(HttpRequest):
    """A request that has passed the sign-in middleware. For annotations only."""

    user: User
    htmx: HtmxDetails
