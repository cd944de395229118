"""Signing in through OpenID Connect. allauth speaks the protocol; it is imported only where a provider is set."""

from django.conf import settings
from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from accounts.signin.throttles import spend_try

PROVIDER = "openid"


@login_not_required
def start(request: HttpRequest) -> HttpResponse:
    """Reached by a link. After a form, the browser would hold the redirect to our policy's form-action."""
    if not settings.OIDC_ISSUER:
        return redirect("account_login")
    from allauth.account.utils import get_next_redirect_url
    from allauth.socialaccount.adapter import get_adapter
    from requests import RequestException

    spend_try(request, "openid")
    provider = get_adapter().get_provider(request, PROVIDER)
    try:
        response: HttpResponse = provider.redirect(request, "login", next_url=get_next_redirect_url(request))
    except (RequestException, KeyError):  # It is down, or what it sent is not a provider's description.
        return refuse(request, f"{settings.OIDC_NAME} does not answer. Try again later, or use your password.")
    return response


@login_not_required
def callback(request: HttpRequest, provider_id: str) -> HttpResponse:
    if not settings.OIDC_ISSUER:
        return redirect("account_login")
    from allauth.socialaccount.providers.openid_connect import views

    response: HttpResponse = views.callback(request, provider_id)
    return response


def refuse(request: HttpRequest, reason: str) -> HttpResponse:
    messages.error(request, reason)
    return redirect("account_login")
