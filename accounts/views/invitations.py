from uuid import UUID

from django.contrib import messages
from django.db.models import Exists, OuterRef
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from accounts import actions
from accounts.access import open_invitations
from accounts.forms.admin import InviteForm
from accounts.http import Request
from accounts.models import Invitation
from accounts.refusals import refusals_as_messages, refusals_on
from accounts.views.guards import admins_only

PENDING = Invitation.objects.filter(accepted_at=None, withdrawn_at=None).exclude(invited_by=None)


@admins_only
def invitations(request: Request) -> HttpResponse:
    form = InviteForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        with refusals_on(form):
            path = actions.invite(actor=request.user, **form.cleaned_data)
            return _show_link(request, path, form.cleaned_data["email"])
    pending = (
        PENDING.annotate(works=Exists(open_invitations().filter(pk=OuterRef("pk"))))
        .select_related("tier", "organisation")
        .order_by("-created_at")
    )
    return render(request, "accounts/invitations.html", {"form": form, "pending": pending})


@admins_only
@require_POST
def renew_invitation(request: Request, public_id: UUID) -> HttpResponse:
    old = get_object_or_404(Invitation.objects.exclude(invited_by=None), public_id=public_id)
    with refusals_as_messages(request):
        path = actions.invite(actor=request.user, **{name: getattr(old, name) for name in InviteForm.base_fields})
        return _show_link(request, path, old.email)
    return redirect("invitations")


@admins_only
@require_POST
def withdraw_invitation(request: Request, public_id: UUID) -> HttpResponse:
    invitation = get_object_or_404(Invitation, public_id=public_id)
    with refusals_as_messages(request):
        actions.withdraw_invitation(actor=request.user, invitation=invitation)
        messages.success(request, f"The link for {invitation.email} no longer works.")
    return redirect("invitations")


def _show_link(request: Request, path: str, email: str) -> HttpResponse:
    # No redirect: the secret would have to be stored to survive one.
    return render(request, "accounts/invitation_link.html", {"link": request.build_absolute_uri(path), "email": email})
