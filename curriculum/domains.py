"""Whom a lesson or a case is for. Files name a domain in any case, so these names are case-folded."""

from accounts.access import current_vettings
from accounts.models import Domain, User

EVERYONE = ""


def domains_of(user: User) -> set[str]:
    names = current_vettings().filter(user=user).values_list("domain__name", flat=True)
    return {EVERYONE, *(name.casefold() for name in names)}


def known_domains() -> set[str]:
    return {EVERYONE, *(name.casefold() for name in Domain.objects.values_list("name", flat=True))}
