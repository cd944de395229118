"""Warnings before a vetting or an invitation expires. Each row is warned of once."""

from datetime import timedelta
from typing import TypeVar

from django.db import transaction
from django.db.models import Model, QuerySet
from django.urls import reverse
from django.utils import timezone

from accounts.access import admins, current_vettings, open_invitations
from accounts.models import Invitation, Vetting
from accounts.notifications import mail
from accounts.notifications.actions import notify

NOTICE = timedelta(days=14)
INVITATION_NOTICE = timedelta(days=2)
REMINDER = (
    "Your invitation to auditplatform expires within two days.\n\n"
    "To create your account, open the link that you were sent. If you have lost it, ask whoever invited you for a "
    "new one.\n"
)

Row = TypeVar("Row", bound=Model)


def ending_soon(rows: QuerySet[Row], notice: timedelta = NOTICE) -> QuerySet[Row]:
    now = timezone.now()
    return rows.filter(expires_at__gt=now, expires_at__lte=now + notice)


def expiring_vettings() -> QuerySet[Vetting]:
    return ending_soon(current_vettings().filter(user__is_active=True))


def expiring_invitations() -> QuerySet[Invitation]:
    return ending_soon(open_invitations().exclude(invited_by=None), INVITATION_NOTICE)


def claim_unwarned(rows: QuerySet[Row]) -> list[Row]:
    """Marks them in the caller's transaction, so that the mark and the warning are stored together."""
    claimed = list(rows.filter(warned_at=None).select_for_update(of=["self"], no_key=True, skip_locked=True))
    if claimed:
        rows.model._default_manager.filter(pk__in=[row.pk for row in claimed]).update(warned_at=timezone.now())
    return claimed


@transaction.atomic
def warn_of_vettings() -> None:
    vettings = claim_unwarned(expiring_vettings().select_related("user"))
    for vetting in vettings:
        headline = "The approval of your expertise expires soon"
        notify([vetting.user], key=f"vetting-expires:{vetting.pk}", headline=headline, path=reverse("application"))
    if vettings:
        # One note for all that fell due together, as a team's do.
        key = f"vettings-expire:{vettings[0].pk}"
        notify(admins(), key=key, headline="Someone’s vetting expires soon", path=reverse("applications"))


def warn_of_invitations() -> None:
    with transaction.atomic():
        invitations = claim_unwarned(expiring_invitations().select_related("invited_by"))
        for invitation in invitations:
            assert invitation.invited_by
            notify(
                [invitation.invited_by],
                key=f"invitations-expire:{invitation.expires_at:%Y-%m-%d}",
                headline="An invitation that you made expires soon",
                path=reverse("invitations"),
            )
    # They have no account, so this cannot wait in the queue of notifications. Whoever invited them is told anyway.
    for invitation in invitations if mail.mail_is_configured() else []:
        try:
            mail.send(invitation.email, "Your invitation expires soon", REMINDER)
        except mail.ServerDown:
            return
        except mail.NotSent:
            continue
