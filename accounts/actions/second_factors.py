"""Authenticator apps and recovery codes, which allauth stores and checks.

Adding or removing one ends the person's sessions, so every session of someone who has one has given a code.
"""

from allauth.mfa.models import Authenticator
from allauth.mfa.recovery_codes.internal.auth import RecoveryCodes
from allauth.mfa.totp.internal.auth import TOTP
from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Q, QuerySet
from django.urls import reverse

from accounts.actions.people import begin_change, end_sessions
from accounts.actions.rules import check_admin, check_not_outranked, check_within_reach, lock_site
from accounts.models import Tier, User
from accounts.notifications.actions import notify
from accounts.secrets import LostKey
from accounts.trail import record

WRONG_CODE = "That code is wrong, or was used already. Wait for the app’s next code, and check your phone’s clock."


def apps() -> QuerySet[Authenticator]:
    return Authenticator.objects.filter(type=Authenticator.Type.TOTP)


def has_second_factor(user: User) -> bool:
    return apps().filter(user=user).exists()


def codes_left(user: User) -> int:
    codes = Authenticator.objects.filter(user=user, type=Authenticator.Type.RECOVERY_CODES).first()
    return len(RecoveryCodes(codes).get_unused_codes()) if codes else 0


@transaction.atomic
def add_second_factor(*, actor: User, secret: str, code: str) -> list[str]:
    """Returns the recovery codes. The code shows that the app holds the secret."""
    lock_site()
    if has_second_factor(actor):
        raise ValidationError("You already have an authenticator app. Reload this page.")
    if not TOTP.activate(actor, secret).validate_code(code):
        raise ValidationError(WRONG_CODE)
    end_sessions(actor)
    record(actor, "user.second_factor_added", actor)
    headline = "An authenticator app was added to your account"
    notify([actor], key=f"second-factor:{actor.session_epoch}", headline=headline, path=reverse("second-factor"))
    return _new_codes(actor)


def use_code(*, user: User, code: str) -> None:
    """The app's code or a recovery code; each works once. In no transaction, so that a failure stays recorded."""
    for factor in Authenticator.objects.filter(user=user):
        is_app = factor.type == Authenticator.Type.TOTP
        try:
            accepted = (TOTP if is_app else RecoveryCodes)(factor).validate_code(code)
        except LostKey:
            raise ValidationError("The server can no longer check your codes. Ask an admin to reset them.") from None
        if accepted:
            factor.record_usage()
            if not is_app:
                record(user, "user.recovery_code_used", user)
            return
    record(None, "user.second_factor_failed", user)
    raise ValidationError(WRONG_CODE)


@transaction.atomic
def replace_recovery_codes(*, actor: User) -> list[str]:
    lock_site()
    if not has_second_factor(actor):
        raise ValidationError("Set up an authenticator app first.")
    record(actor, "user.recovery_codes_replaced", actor)
    return _new_codes(actor)


@transaction.atomic
def remove_second_factor(*, actor: User) -> None:
    """Also where a tier requires one, as for a new phone: they then reach nothing until they have set up another."""
    if forget_second_factor(actor):
        record(actor, "user.second_factor_removed", actor)


@transaction.atomic
def reset_second_factor(*, actor: User | None, user: User) -> bool:
    """For a lost phone. No actor means a command. False if there was nothing to reset."""
    begin_change(actor, user)
    if actor == user:
        raise ValidationError("You cannot reset your own second factor. Use a recovery code, or ask another admin.")
    if actor:
        check_not_outranked(actor, user, "reset their second factor")
    if not forget_second_factor(user):
        return False
    record(actor, "user.second_factor_reset", user)
    headline = "Your authenticator app and recovery codes were reset"
    notify([user], key=f"second-factor:{user.session_epoch}", headline=headline, path=reverse("second-factor"))
    return True


@transaction.atomic
def require_second_factor(*, actor: User, lowest: Tier | None) -> None:
    """Of everyone cleared for `lowest` or higher, since all of them can open that tier. None: of nobody."""
    site = lock_site()
    check_admin(actor)
    required = Q(rank__gte=Tier.objects.get(pk=lowest.pk).rank) if lowest else Q(pk=None)
    raised = Tier.objects.filter(required, requires_second_factor=False)
    lifted = Tier.objects.filter(~required, requires_second_factor=True)
    if highest := lifted.last():
        check_within_reach(actor, highest, "lift the requirement")
    if raised.filter(people=actor).exists() and not has_second_factor(actor):
        raise ValidationError("This would apply to you. First set up “Two-step sign-in”, in the menu under your name.")
    if raised.update(requires_second_factor=True) + lifted.update(requires_second_factor=False):
        if lowest:
            record(actor, "second_factor.required", site, tier=lowest.name)
        else:
            record(actor, "second_factor.made_optional", site)


def _new_codes(user: User) -> list[str]:
    Authenticator.objects.filter(user=user, type=Authenticator.Type.RECOVERY_CODES).delete()
    codes: list[str] = RecoveryCodes.activate(user).get_unused_codes()
    return codes


def forget_second_factor(user: User) -> bool:
    removed, _ = Authenticator.objects.filter(user=user).delete()
    if removed:
        end_sessions(user)
    return bool(removed)
