"""One-time links that create an account. Each function that makes one returns its path, which is never stored."""

from datetime import timedelta

from django.core.exceptions import ValidationError
from django.db import transaction
from django.urls import reverse
from django.utils import timezone

from accounts.access import invitations_for, open_invitations, people_for
from accounts.actions.people import check_vendor_has_organisation, clean_new_email, create_user
from accounts.actions.rules import check_admin, check_within_reach, lock_site
from accounts.actions.site import set_single_person_mode
from accounts.links import hash_secret, new_secret
from accounts.models import Invitation, Organisation, Tier, User
from accounts.trail import record

INVITATION_LIFETIME = timedelta(days=7)
# One sentence for every cause, so that a vendor manager learns nothing of who else works here.
ASK_AN_ADMIN = "You cannot invite this address. Ask one of the lab’s admins."


def check_may_invite(actor: User, tier: Tier, organisation: Organisation | None, site_role: bool = False) -> None:
    inviter = User.objects.select_related("tier").filter(pk=actor.pk, is_active=True).first()
    if inviter and inviter.is_admin:
        check_within_reach(inviter, tier, "invite anyone")
        return
    if not (inviter and inviter.is_vendor_manager):
        raise ValidationError("Only an admin or a vendor manager can invite people.")
    if organisation is None or organisation.pk != inviter.organisation_id:
        raise ValidationError("You can invite people only to your own organisation.")
    if tier.rank > inviter.tier.rank:
        raise ValidationError(f"That is above your own clearance. Choose {inviter.tier} or a lower one.")
    if site_role:
        raise ValidationError("Only an admin can invite an admin, a researcher or a vendor manager.")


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
    name: str = "",
    organisation: Organisation | None = None,
    is_admin: bool = False,
    is_researcher: bool = False,
    is_vendor_manager: bool = False,
) -> str:
    """Inviting an address again cancels its earlier link."""
    lock_site()
    check_may_invite(actor, tier, organisation, is_admin or is_researcher or is_vendor_manager)
    check_vendor_has_organisation(is_vendor_manager, organisation)
    email = email.strip().lower()
    if not actor.is_admin and (
        User.objects.filter(email=email).exclude(pk__in=people_for(actor)).exists()
        or open_invitations().filter(email=email).exclude(pk__in=invitations_for(actor)).exists()
    ):
        raise ValidationError(ASK_AN_ADMIN)
    return _issue(
        Invitation(
            email=clean_new_email(email),
            name=name,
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
    lock_site()
    if actor.is_admin:
        check_admin(actor)  # Any admin may shut a door, whatever their clearance.
    else:
        check_may_invite(actor, invitation.tier, invitation.organisation, bool(invitation.site_roles))
    if Invitation.objects.filter(pk=invitation.pk).exclude(accepted_at=None).exists():
        raise ValidationError(f"{invitation.email} has already accepted. You can deactivate the account instead.")
    unused = Invitation.objects.filter(pk=invitation.pk, withdrawn_at=None)
    if unused.update(withdrawn_at=timezone.now()):
        record(actor, "invitation.withdrawn", invitation, email=invitation.email)


@transaction.atomic
def accept_invitation(
    *, invitation: Invitation, name: str, password: str | None, email: str = "", single_person_mode: bool = False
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
