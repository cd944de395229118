"""A leaver's ways in, and the ways in that they made for others."""

from django.db.models import Q
from django.dispatch import receiver
from django.utils import timezone

from accounts.actions.invitations import withdraw_invitation
from accounts.actions.offboarding import Holding, listing_holdings
from accounts.actions.people import update_person
from accounts.actions.second_factors import apps, forget_second_factor
from accounts.models import AuditEvent, Invitation, PasswordLink, User
from accounts.models.people import SITE_ROLES
from accounts.webhooks.access import live_webhooks


@receiver(listing_holdings)
def ways_in(user: User, **_: object) -> list[Holding]:
    now = timezone.now()
    invitations = Invitation.objects.filter(invited_by=user, accepted_at=None, withdrawn_at=None, expires_at__gt=now)
    links = PasswordLink.objects.filter(Q(user=user) | Q(made_by=user), closed_at=None, expires_at__gt=now)

    def withdraw(actor: User) -> None:
        for invitation in invitations:
            withdraw_invitation(actor=actor, invitation=invitation)

    def take_roles(actor: User) -> None:
        none = dict.fromkeys(SITE_ROLES, False)
        update_person(actor=actor, user=user, name=user.name, tier=user.tier, organisation=user.organisation, **none)

    def erase_password(_: User) -> None:
        user.set_unusable_password()
        user.save(update_fields=["password"])

    return [
        Holding("passwords", "Password", "Erased", int(user.has_usable_password()), erase_password),
        Holding(
            "second_factors",
            "Authenticator app, with its recovery codes",
            "Erased",
            apps().filter(user=user).count(),
            lambda _: forget_second_factor(user),
        ),
        Holding("roles", "Roles as admin, researcher or vendor manager", "Removed", len(user.site_roles), take_roles),
        Holding("invitations", "Open invitations that they sent", "Withdrawn", invitations.count(), withdraw),
        Holding(
            "password_links",
            "Password links for them or by them",
            "Cancelled",
            links.count(),
            lambda _: links.update(closed_at=now),
        ),
    ]


@receiver(listing_holdings)
def webhooks(user: User, **_: object) -> list[Holding]:
    """Not removed, since one may carry the lab's alarms."""
    added = AuditEvent.objects.filter(kind="webhook.added", actor=user).values_list("target_id", flat=True)
    theirs = live_webhooks().filter(public_id__in=list(added))
    outcome = "Kept, and still sent to. Check in Settings that each address is the lab’s"
    return [Holding("webhooks", "Webhooks that they added", outcome, theirs.count())]
