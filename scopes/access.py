from django.db.models import Exists, F, OuterRef, Q, QuerySet
from django.db.models.functions import Now

from accounts.access import current_vettings
from accounts.models import User
from scopes.models import REVIEWING_ROLES, Environment, Grant, Role


def live_grants() -> QuerySet[Grant]:
    """Grants that open something right now. Clearance and vetting are checked on every use, not only when granting."""
    vetted = current_vettings().filter(user=OuterRef("user"), domain=OuterRef("environment__domain"))
    designed = Grant.objects.filter(user=OuterRef("user"), environment=OuterRef("environment"), role=Role.DESIGNER)
    return Grant.objects.filter(
        ~Q(role__in=REVIEWING_ROLES) | (Exists(vetted) & ~Exists(designed)),
        revoked_at=None,
        expires_at__gt=Now(),
        user__is_active=True,
        user__tier__rank__gte=F("environment__tier__rank"),
    )


def environments_for(user: User, *roles: Role) -> QuerySet[Environment]:
    """Where this person is a cleared researcher or holds one of the roles. With no roles: researchers only."""
    if not user.is_active:
        return Environment.objects.none()
    if user.is_researcher:
        return Environment.objects.filter(tier__rank__lte=user.tier.rank)
    return Environment.objects.filter(pk__in=live_grants().filter(user=user, role__in=roles).values("environment"))
