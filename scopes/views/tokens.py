from uuid import UUID

from django.contrib import messages
from django.db.models import Prefetch
from django.http import HttpResponse, HttpResponseNotAllowed
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from accounts.access import people_for, require
from accounts.http import Request
from accounts.refusals import refusals_on
from accounts.views.guards import admins_only
from scopes.access import environments_for, live_tokens
from scopes.actions import tokens as actions
from scopes.forms.tokens import TokenForm


def tokens(request: Request) -> HttpResponse:
    user = request.user
    require(user.is_researcher)
    form, secret = TokenForm(request.POST if request.method == "POST" else None, user=user), None
    if form.is_valid():
        with refusals_on(form):
            _, secret = actions.create_token(actor=user, **form.cleaned_data)
            form = TokenForm(None, user=user)
    live = live_tokens(user).order_by("-pk")
    context = {
        "form": form,
        "secret": secret,
        "tokens": live.prefetch_related(Prefetch("environments", environments_for(user))),
        "address": request.build_absolute_uri("/api/v1/"),
    }
    return render(request, "scopes/tokens.html", context)


def revoke_token(request: Request, public_id: UUID) -> HttpResponse:
    token = get_object_or_404(request.user.tokens, public_id=public_id)
    if request.method != "POST":
        return HttpResponseNotAllowed(["POST"])
    actions.revoke_token(actor=request.user, token=token)
    messages.success(request, f"“{token.name}” no longer works.")
    return redirect("tokens")


@admins_only
@require_POST
def revoke_tokens_of(request: Request, public_id: UUID) -> HttpResponse:
    person = get_object_or_404(people_for(request.user), public_id=public_id)
    actions.revoke_tokens_of(actor=request.user, user=person)
    messages.success(request, f"No API token of {person} works any more.")
    return redirect("person", public_id)
