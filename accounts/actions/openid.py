"""Whose account an OpenID Connect identity opens. There is no sign-up: it needs an account or an invitation."""

from django.conf import settings
from django.core.exceptions import ValidationError
from django.db import transaction

from accounts.access import open_invitations
from accounts.actions.invitations import accept_invitation
from accounts.actions.rules import lock_site
from accounts.models import User
from accounts.trail import record


@transaction.atomic
def admit(*, subject: str, verified_email: str, name: str) -> User:
    """The first sign-in ties the account to the provider's subject, so a reassigned address does not open it.

    A deactivated account is returned as it is, for the sign-in to refuse.
    """
    lock_site()
    email = verified_email.strip()
    # Not beyond ASCII, where different addresses have the same lower case.
    email = email.lower() if email.isascii() else email
    user = User.objects.filter(email=email, is_simulated=False).first()
    if user is None:
        invitation = open_invitations().exclude(invited_by=None).filter(email=email).first()
        if invitation is None:
            raise ValidationError(f"{email} has no account or open invitation here. Ask an admin to invite you.")
        name = (invitation.name or name.strip() or email)[:120]
        user = accept_invitation(invitation=invitation, name=name, password=None)
    issuer = f"{settings.OIDC_ISSUER} "
    if not user.is_active or user.openid_identity == issuer + subject:
        return user
    if user.openid_identity.startswith(issuer):
        raise ValidationError(f"{email} is tied to another identity at {settings.OIDC_NAME}. Ask an admin.")
    user.openid_identity = issuer + subject
    user.save(update_fields=["openid_identity"])
    record(user, "user.openid_linked", user)
    return user
