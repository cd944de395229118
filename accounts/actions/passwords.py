"""Passwords. No mail server is assumed, so an admin makes a link and passes it on."""

from datetime import timedelta

from django.core.exceptions import ValidationError
from django.db import transaction
from django.urls import reverse
from django.utils import timezone

from accounts.access import open_password_links
from accounts.actions.rules import check_admin, check_not_outranked
from accounts.links import hash_secret, new_secret
from accounts.models import PasswordLink, User
from accounts.notifications.actions import notify
from accounts.trail import record

PASSWORD_LINK_LIFETIME = timedelta(hours=24)


@transaction.atomic
def make_password_link(*, actor: User | None, user: User) -> str:
    """The path of a link that replaces any earlier one. The old password works until it is used."""
    if actor:
        check_admin(actor)
        check_not_outranked(actor, user, "make a password link for them")
    if actor == user:
        # Otherwise an unattended browser would be enough to take the account.
        raise ValidationError("To change your own password, use “Change password” in the menu under your name.")
    if user.is_simulated or not user.is_active:
        raise ValidationError("Nobody can sign in to a deactivated or simulated account.")
    _close_links(user)
    secret = new_secret()
    link = user.password_links.create(
        secret_hash=hash_secret(secret), made_by=actor, expires_at=timezone.now() + PASSWORD_LINK_LIFETIME
    )
    record(actor, "user.password_link_made", user)
    notify(
        [user], key=f"password-link:{link.pk}", headline="A link was made that sets a new password for you", path="/"
    )
    return reverse("reset-password", args=[secret])


@transaction.atomic
def use_password_link(*, link: PasswordLink, password: str) -> None:
    if not open_password_links().select_for_update(of=["self"]).filter(pk=link.pk).first():
        raise ValidationError("This link no longer works. Ask an admin for a new one.")
    _set_password(link.user, password, "user.password_reset")


@transaction.atomic
def change_password(*, actor: User, password: str) -> None:
    _set_password(actor, password, "user.password_changed")


def _set_password(user: User, password: str, kind: str) -> None:
    user.set_password(password)
    user.save(update_fields=["password"])
    _close_links(user)
    record(user, kind, user)


def _close_links(user: User) -> None:
    user.password_links.filter(closed_at=None).update(closed_at=timezone.now())
