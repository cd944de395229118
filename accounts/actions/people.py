"""Accounts: creating them, and changing what they may do."""

from django.core.exceptions import ValidationError
from django.core.validators import validate_email
from django.db import transaction
from django.db.models import F

from accounts.actions.rules import check_admin, check_not_outranked, check_second_person, check_within_reach, lock_site
from accounts.models import Organisation, Tier, User
from accounts.models.people import SITE_ROLES
from accounts.trail import record


def clean_new_email(email: str) -> str:
    email = email.strip().lower()
    validate_email(email)
    if User.objects.filter(email__iexact=email).exists():
        raise ValidationError(f"{email} already has an account.")
    return email


def check_vendor_has_organisation(is_vendor_manager: bool, organisation: Organisation | None) -> None:
    if is_vendor_manager and organisation is None:
        raise ValidationError("A vendor manager sees their own organisation's people. Choose an organisation.")


@transaction.atomic
def create_user(
    *,
    actor: User | None,
    email: str,
    name: str,
    tier: Tier,
    password: str | None = None,
    organisation: Organisation | None = None,
    is_admin: bool = False,
    is_researcher: bool = False,
    is_vendor_manager: bool = False,
    is_simulated: bool = False,
) -> User:
    """No actor means a command or an accepted invitation. Without a password, nobody can sign in to the account."""
    if actor:
        check_admin(actor)
        check_within_reach(actor, tier, "create an account")
    if not name.strip():
        raise ValidationError("Enter a name.")
    check_vendor_has_organisation(is_vendor_manager, organisation)
    lock_site()
    user = User(
        email=clean_new_email(email),
        name=name.strip(),
        tier=tier,
        organisation=organisation,
        is_admin=is_admin,
        is_researcher=is_researcher,
        is_vendor_manager=is_vendor_manager,
        is_simulated=is_simulated,
    )
    user.set_password(password)
    user.clean_fields()
    user.save()
    record(actor, "user.created", user, tier=tier.name, roles=user.site_roles)
    return user


@transaction.atomic
def set_clearance(*, actor: User | None, user: User, tier: Tier) -> None:
    """No actor means a command, which is the way to clear someone when no admin is cleared high enough."""
    begin_change(actor, user)
    tier.refresh_from_db()
    before = user.tier
    if tier == before:
        return
    if actor:
        check_not_outranked(actor, user, "change their clearance")
        check_within_reach(actor, tier, "clear anyone")
        if tier.rank > before.rank:  # Last, since it advises single-person mode, which lifts neither of those.
            check_second_person(actor, user, "raise your own clearance")
    user.tier = tier
    user.save(update_fields=["tier"])
    record(actor, "user.clearance_changed", user, before=before.name, after=tier.name)


@transaction.atomic
def update_person(
    *,
    actor: User,
    user: User,
    name: str,
    tier: Tier,
    organisation: Organisation | None,
    is_admin: bool,
    is_researcher: bool,
    is_vendor_manager: bool,
) -> None:
    """All of the changes or none, each on its own line of the trail."""
    set_clearance(actor=actor, user=user, tier=tier)
    check_vendor_has_organisation(is_vendor_manager, organisation)
    if name != user.name:
        record(actor, "user.renamed", user, before=user.name, after=name)
        user.name = name
    if organisation != user.organisation:
        record(actor, "user.moved", user, before=str(user.organisation or "none"), after=str(organisation or "none"))
        user.organisation = organisation
    if not is_admin:
        check_another_admin_remains(user)
    wanted = {"is_admin": is_admin, "is_researcher": is_researcher, "is_vendor_manager": is_vendor_manager}
    for field, held in wanted.items():
        if held != getattr(user, field):
            if held:
                check_second_person(actor, user, "give yourself a role")
                check_not_outranked(actor, user, "give them a role")
            setattr(user, field, held)
            record(actor, "user.role_given" if held else "user.role_removed", user, role=SITE_ROLES[field])
    user.clean_fields()
    user.save(update_fields=["name", "organisation", *wanted])


@transaction.atomic
def set_active(*, actor: User, user: User, active: bool) -> None:
    """A deactivated person is refused from their next request on. Their work and their record stay."""
    begin_change(actor, user)
    if user.is_active == active:
        return
    if active:
        check_not_outranked(actor, user, "reactivate them")
    else:
        check_another_admin_remains(user)
        end_sessions(user)  # Or reactivating would revive them.
    user.is_active, user.openid_identity = active, ""
    user.save(update_fields=["is_active", "openid_identity"])
    record(actor, "user.reactivated" if active else "user.deactivated", user)


def end_sessions(user: User) -> None:
    User.objects.filter(pk=user.pk).update(session_epoch=F("session_epoch") + 1)
    user.refresh_from_db(fields=["session_epoch"])


def begin_change(actor: User | None, user: User) -> None:
    # Checked under the lock, or two admins could remove each other at the same moment.
    lock_site()
    if actor:
        check_admin(actor)
    user.refresh_from_db()


def check_another_admin_remains(user: User) -> None:
    others = User.objects.filter(is_admin=True, is_active=True, is_simulated=False).exclude(pk=user.pk)
    if user.is_admin and not others.exists():
        raise ValidationError("This is the last admin. Make someone else an admin first.")
