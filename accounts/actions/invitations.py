"""One-time links that create an account. Each function that makes one returns its path, which is never stored."""

from datetime import timedelta

from django.core.exceptions import ValidationError
from django.db import transaction
from django.urls import reverse
from django.utils import timezone

from accounts.access import open_invitations
from accounts.actions.people import check_vendor_has_organisation, clean_new_email, create_user
from accounts.actions.rules import check_admin, lock_site
from accounts.actions.site import set_single_person_mode
from accounts.links import hash_secret, new_secret
from accounts.models import Invitation, Organisation, Tier, User
from accounts.trail import record

INVITATION_LIFETIME = timedelta(days=7)


@transaction.atomic
def first_account_link() -> str | None:
    """A fresh link that replaces any earlier one, or None once an account exists."""
    lock_site()
    if User.objects.exists():
        return None
    top = Tier.objects.latest("rank")
    return _issue(Invitation(tier=top, is_admin=True, is_researcher=True))


@transaction.atomic
def invite(
    *,
    actor: User,
    email: str,
    tier: Tier,
    organisation: Organisation | None = None,
    is_admin: bool = False,
    is_researcher: bool = False,
    is_vendor_manager: bool = False,
) -> str:
    """Inviting an address again cancels its earlier link."""
    check_admin(actor)
    check_vendor_has_organisation(is_vendor_manager, organisation)
    lock_site()
    return _issue(
        Invitation(
            email=clean_new_email(email),
            tier=tier,
            organisation=organisation,
            is_admin=is_admin,
            is_researcher=is_researcher,
            is_vendor_manager=is_vendor_manager,
            invited_by=actor,
        )
    )


@transaction.atomic
def withdraw_invitation(*, actor: User, invitation: Invitation) -> None:
    check_admin(actor)
    lock_site()
    if Invitation.objects.filter(pk=invitation.pk).exclude(accepted_at=None).exists():
        raise ValidationError(f"{invitation.email} has already accepted. You can deactivate the account instead.")
    unused = Invitation.objects.filter(pk=invitation.pk, withdrawn_at=None)
    if unused.update(withdrawn_at=timezone.now()):
        record(actor, "invitation.withdrawn", invitation, email=invitation.email)


@transaction.atomic
def accept_invitation(
    *, invitation: Invitation, name: str, password: str, email: str = "", single_person_mode: bool = False
) -> User:
    """Only the first account chooses its own address, and only it is offered single-person mode."""
    lock_site()
    if not open_invitations().filter(pk=invitation.pk).exists():
        raise ValidationError("This link no longer works. Ask an admin for a new one.")
    Invitation.objects.filter(pk=invitation.pk).update(accepted_at=timezone.now())
    user = create_user(
        actor=None,
        email=invitation.email or email,
        name=name,
        password=password,
        tier=invitation.tier,
        organisation=invitation.organisation,
        is_admin=invitation.is_admin,
        is_researcher=invitation.is_researcher,
        is_vendor_manager=invitation.is_vendor_manager,
    )
    record(user, "invitation.accepted", invitation)
    if invitation.is_for_first_account and single_person_mode:
        set_single_person_mode(actor=user, on=True)
    return user


def _issue(invitation: Invitation) -> str:
    now, secret = timezone.now(), new_secret()
    Invitation.objects.filter(email=invitation.email, accepted_at=None, withdrawn_at=None).update(withdrawn_at=now)
    invitation.secret_hash = hash_secret(secret)
    invitation.expires_at = now + INVITATION_LIFETIME
    invitation.save()
    if invitation.is_for_first_account:
        record(None, "invitation.first_link_made", invitation)
    else:
        offer = {"email": invitation.email, "tier": invitation.tier.name, "roles": invitation.site_roles}
        record(invitation.invited_by, "invitation.created", invitation, **offer)
    return reverse("accept-invitation", args=[secret])
