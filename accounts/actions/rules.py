"""Checks that several actions share."""

from django.core.exceptions import ValidationError
from django.db.models import Model

from accounts.access import tiers_within_reach
from accounts.models import Site, Tier, User


def check_admin(actor: User) -> None:
    if not User.objects.filter(pk=actor.pk, is_admin=True, is_active=True).exists():
        raise ValidationError("Only an admin can do this.")


def check_second_person(actor: User, user: User, deed: str) -> None:
    if actor == user and not Site.load().single_person_mode:
        raise ValidationError(f"You cannot {deed}. Ask another admin, or switch on single-person mode in Settings.")


def check_within_reach(actor: User, tier: Tier, deed: str) -> None:
    if not tiers_within_reach(actor).contains(tier):
        raise ValidationError(f"You cannot {deed} above your own clearance. Ask an admin who is cleared for {tier}.")


def check_not_outranked(actor: User, user: User, deed: str) -> None:
    """Whoever can open someone's account has that person's clearance."""
    if not tiers_within_reach(actor).filter(people=user).exists():
        raise ValidationError(f"{user} is cleared higher than you, so you cannot {deed}. Ask an admin who is too.")


def lock_site() -> Site:
    """Take turns over rules that span rows: one first account, never no admin, one order of tiers."""
    return Site.objects.select_for_update().get(pk=Site.load().pk)


def clean_text(text: str, refusal: str) -> str:
    if not (text := text.strip()):
        raise ValidationError(refusal)
    return text


def clean_name(row: Model, name: str) -> str:
    """A tier's, domain's or organisation's name: tidy, short enough, and not another row's in any letter case."""
    name = " ".join(name.split())
    if not name:
        raise ValidationError("Enter a name.")
    row._meta.get_field("name").run_validators(name)  # type: ignore[union-attr]
    if type(row)._default_manager.filter(name__iexact=name).exclude(pk=row.pk).exists():
        raise ValidationError(f"“{name}” is already in the list. Choose another name.")
    return name
