import time
from collections.abc import Sequence
from uuid import UUID

from django.contrib import messages
from django.db.models import Exists, OuterRef
from django.http import HttpResponse, HttpResponseNotAllowed
from django.shortcuts import get_object_or_404, redirect, render

from accounts import actions
from accounts.access import invitations_for, open_invitations
from accounts.actions import teams
from accounts.forms.admin import InviteForm
from accounts.forms.invitations import ColleagueForm, TeamForm
from accounts.http import Request
from accounts.notifications.mail import mail_is_configured, send_link
from accounts.refusals import refusals_as_messages, refusals_on
from accounts.vetting.expiry import expiring_invitations
from accounts.views.guards import managers_only

# The links must reach the page before the request is given up on, since they are shown nowhere else.
MAILING_SECONDS = 15


@managers_only
def invitations(request: Request) -> HttpResponse:
    user, data = request.user, request.POST if request.method == "POST" else None
    form = InviteForm(data) if user.is_admin else ColleagueForm(data, actor=user)
    if form.is_valid():
        with refusals_on(form):
            path = actions.invite(actor=user, **{"organisation": user.organisation, **form.cleaned_data})
            return _show_link(request, path, form.cleaned_data["email"])
    pending = (
        invitations_for(user)
        .filter(accepted_at=None, withdrawn_at=None)
        .annotate(
            works=Exists(open_invitations().filter(pk=OuterRef("pk"))),
            ends_soon=Exists(expiring_invitations().filter(pk=OuterRef("pk"))),
        )
        .select_related("tier", "organisation")
        .order_by("-created_at")
    )
    context = {"form": form, "pending": pending, "has_mail": mail_is_configured()}
    return render(request, "accounts/invitations.html", context)


@managers_only
def invite_team(request: Request) -> HttpResponse:
    user = request.user
    form = TeamForm(request.POST, request.FILES, actor=user) if request.method == "POST" else TeamForm(actor=user)
    context: dict[str, object] = {"form": form}
    if form.is_valid():
        organisation = form.cleaned_data.get("organisation", user.organisation)
        act = teams.invite_team if "confirm" in request.POST else teams.preview_team
        with refusals_on(form):
            invitees = act(
                actor=user, entries=form.roster.entries, tier=form.cleaned_data["tier"], organisation=organisation
            )
            ready = [invitee for invitee in invitees if not invitee.problem]
            context |= {"invitees": invitees, "ready": ready, "organisation": organisation}
            context["refused"] = [invitee for invitee in invitees if invitee.problem]
            if "confirm" in request.POST:
                context["mailed"] = _mail([(invitee.entry.email, invitee.path) for invitee in ready])
                context["links"] = [(invitee, request.build_absolute_uri(invitee.path)) for invitee in ready]
                return render(request, "accounts/team_links.html", context)
    return render(request, "accounts/invite_team.html", context)


@managers_only
def renew_invitation(request: Request, public_id: UUID) -> HttpResponse:
    old = get_object_or_404(invitations_for(request.user), public_id=public_id)
    if request.method != "POST":
        return HttpResponseNotAllowed(["POST"])
    with refusals_as_messages(request):
        offer = {name: getattr(old, name) for name in [*InviteForm.base_fields, "name"]}
        return _show_link(request, actions.invite(actor=request.user, **offer), old.email)
    return redirect("invitations")


@managers_only
def withdraw_invitation(request: Request, public_id: UUID) -> HttpResponse:
    invitation = get_object_or_404(invitations_for(request.user), public_id=public_id)
    if request.method != "POST":
        return HttpResponseNotAllowed(["POST"])
    with refusals_as_messages(request):
        actions.withdraw_invitation(actor=request.user, invitation=invitation)
        messages.success(request, f"The link for {invitation.email} no longer works.")
    return redirect("invitations")


def _show_link(request: Request, path: str, email: str) -> HttpResponse:
    # No redirect: the secret would have to be stored to survive one.
    context = {"link": request.build_absolute_uri(path), "email": email, "mailed": _mail([(email, path)])}
    return render(request, "accounts/invitation_link.html", context)


def _mail(links: Sequence[tuple[str, str]]) -> set[str]:
    """The addresses that were sent their link."""
    mailed = set()
    deadline = time.monotonic() + MAILING_SECONDS
    for email, path in links if mail_is_configured() else []:
        if time.monotonic() < deadline and send_link(email, "You are invited to auditplatform", path):
            mailed.add(email)
    return mailed
