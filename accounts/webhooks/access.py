from django.db.models import QuerySet

from accounts.models import User
from accounts.webhooks.models import Delivery, Webhook


def live_webhooks() -> QuerySet[Webhook]:
    return Webhook.objects.filter(removed_at=None)


def webhooks_for(user: User) -> QuerySet[Webhook]:
    """Whoever holds a webhook hears of its tiers, so an admin must be cleared for them."""
    if not (user.is_admin and user.is_active):
        return Webhook.objects.none()
    return live_webhooks().filter(highest_tier__rank__lte=user.tier.rank)


def deliveries_for(user: User) -> QuerySet[Delivery]:
    return Delivery.objects.filter(webhook__in=webhooks_for(user))
