from django.db.models import Q, QuerySet

from accounts.models import User
from rollouts.uploads.models import SavedMapping, Upload
from scopes.access import environments_for


def uploads_for(user: User) -> QuerySet[Upload]:
    """A researcher's own, while they have the clearance that they had and may see where it is going."""
    if not (user.is_active and user.is_researcher):
        return Upload.objects.none()
    is_open = Q(environment=None) | Q(environment__in=environments_for(user))
    return Upload.objects.filter(is_open, uploaded_by=user, tier__rank__lte=user.tier.rank)


def mappings_for(user: User) -> QuerySet[SavedMapping]:
    if not (user.is_active and user.is_researcher):
        return SavedMapping.objects.none()
    return SavedMapping.objects.filter(tier__rank__lte=user.tier.rank)
