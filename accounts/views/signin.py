"""Getting in. allauth signs people in and limits their tries; accounts come only from invitations."""

from typing import TypeVar

from allauth.account import views as allauth_views
from allauth.account.utils import perform_login
from django.conf import settings
from django.contrib import messages
from django.contrib.auth import logout
from django.contrib.auth.decorators import login_not_required
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse_lazy
from django.views.decorators.debug import sensitive_post_parameters

from accounts import actions
from accounts.access import open_invitations, open_password_links, require
from accounts.forms.signin import ChangePasswordForm, FirstAccountForm, JoinForm, NewPasswordForm, SignInForm
from accounts.http import Request
from accounts.links import hash_secret
from accounts.models import Invitation, PasswordLink, User
from accounts.refusals import refusals_on
from accounts.signin.throttles import spend_try

Link = TypeVar("Link", Invitation, PasswordLink)


def _provider() -> str:
    return str(settings.OIDC_NAME) if settings.OIDC_ISSUER else ""


sign_in = allauth_views.LoginView.as_view(
    form_class=SignInForm, extra_context={"has_accounts": User.objects.exists, "provider": _provider}
)

_change_password = allauth_views.PasswordChangeView.as_view(
    form_class=ChangePasswordForm, success_url=reverse_lazy("home")
)


def change_password(request: Request) -> HttpResponse:
    # allauth would send an account with no password to a page that this site does not have.
    require(request.user.has_usable_password())
    response: HttpResponse = _change_password(request)
    return response


@login_not_required
@sensitive_post_parameters()
def accept_invitation(request: HttpRequest, secret: str) -> HttpResponse:
    invitation = _find(request, open_invitations(), secret)
    if invitation is None:
        return _dead_link(request)
    form_class = FirstAccountForm if invitation.is_for_first_account else JoinForm
    form = form_class(request.POST if request.method == "POST" else None, initial={"name": invitation.name})
    if form.is_valid():
        answers = {name: value for name, value in form.cleaned_data.items() if name != "password_again"}
        with refusals_on(form):
            user = actions.accept_invitation(invitation=invitation, **answers)
            logout(request)
            messages.success(request, "Your account is ready.")
            response: HttpResponse = perform_login(request, user)
            return response
    return render(request, "accounts/join.html", {"form": form, "invitation": invitation, "provider": _provider})


@login_not_required
@sensitive_post_parameters()
def reset_password(request: HttpRequest, secret: str) -> HttpResponse:
    link = _find(request, open_password_links(), secret)
    if link is None:
        return _dead_link(request)
    form = NewPasswordForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        with refusals_on(form):
            actions.use_password_link(link=link, password=form.cleaned_data["password"])
            logout(request)
            messages.success(request, "Your password is set. Sign in with it.")
            return redirect("account_login")
    return render(request, "accounts/reset_password.html", {"form": form, "email": link.user.email})


def _find(request: HttpRequest, links: QuerySet[Link], secret: str) -> Link | None:
    """Only misses count against the limit."""
    spent = spend_try(request, "secret_link")
    if link := links.filter(secret_hash=hash_secret(secret)).first():
        spent.rollback()
    return link


def _dead_link(request: HttpRequest) -> HttpResponse:
    """Used, expired, withdrawn and never made all look the same."""
    return render(request, "accounts/dead_link.html", status=404)
