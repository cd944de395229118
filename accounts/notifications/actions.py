from collections.abc import Iterable
from typing import LiteralString

from django.db import transaction
from django.shortcuts import get_object_or_404
from django.utils import timezone

from accounts.access import require
from accounts.models import Notification, User
from accounts.models.notifications import Mailbox
from accounts.notifications import mail
from accounts.notifications.access import notifications_for, unread_by
from accounts.trail import record


def notify(people: Iterable[User], *, key: str, headline: LiteralString, path: str, urgent: bool = False) -> None:
    """Tells each person once per key. The headline is a fixed sentence: all else is behind the path's access check."""
    notifications = [Notification(user=user, key=key, headline=headline, path=path, urgent=urgent) for user in people]
    Notification.objects.bulk_create(notifications, ignore_conflicts=True)


def mark_read(*, actor: User, notification: Notification) -> None:
    """With its repeats."""
    notification = get_object_or_404(notifications_for(actor), pk=notification.pk)
    unread_by(actor).filter(headline=notification.headline, path=notification.path).update(read_at=timezone.now())


def mark_all_read(*, actor: User) -> None:
    unread_by(actor).update(read_at=timezone.now())


@transaction.atomic
def choose_email(*, actor: User, wanted: bool) -> None:
    Mailbox.objects.get_or_create(user=actor)
    if Mailbox.objects.filter(user=actor, wants_email=not wanted).update(wants_email=wanted):
        record(actor, "user.email_switched_on" if wanted else "user.email_switched_off", actor)


def send_test(*, actor: User) -> None:
    """To the admin's own address. If it goes through, whatever was backing off is tried at the next sweep."""
    require(actor.is_admin)
    body = f"E-mail from auditplatform works. This link should open the site:\n\n{mail.absolute('/')}\n"
    mail.send(actor.email, "A test from auditplatform", body)
    Mailbox.objects.filter(failures__gt=0).update(next_try_at=timezone.now())
    record(actor, "user.test_email_sent", actor)
