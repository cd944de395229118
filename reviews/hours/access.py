from django.db.models import QuerySet

from accounts.models import Organisation, User
from reviews.models.hours import HoursDispute, Stint
from scopes.access import live_grants
from scopes.models import REVIEWING_ROLES


def vendors_for(user: User) -> QuerySet[Organisation]:
    """Whose statement this person may read."""
    if user.is_admin:
        return Organisation.objects.all()
    if user.is_vendor_manager and user.organisation_id:
        return Organisation.objects.filter(pk=user.organisation_id)
    return Organisation.objects.none()


def billed_stints_for(user: User) -> QuerySet[Stint]:
    """By the vendor at the time of the work, not the person's vendor today."""
    return Stint.objects.all() if user.is_admin else Stint.objects.filter(organisation__in=vendors_for(user))


def disputes_to_answer(user: User) -> QuerySet[HoursDispute]:
    return HoursDispute.objects.all() if user.is_admin else HoursDispute.objects.none()


def is_paid_to_train(user: User) -> bool:
    """Staff who look through the course are not training."""
    return not user.site_roles or live_grants().filter(user=user, role__in=REVIEWING_ROLES).exists()
