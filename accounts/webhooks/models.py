import httpx
from django.db import models
from django.db.models import Q
from django.utils import timezone

from accounts.models.base import PublicModel
from accounts.models.people import Tier
from accounts.secrets import unseal


class Webhook(PublicModel):
    """An address that an admin has allowed to hear of environments up to a tier."""

    address = models.CharField(max_length=500)
    sealed_secret = models.TextField()
    highest_tier = models.ForeignKey(Tier, models.PROTECT, related_name="+")
    removed_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["id"]
        constraints = [
            models.UniqueConstraint(fields=["address"], condition=Q(removed_at=None), name="one_webhook_per_address")
        ]

    @property
    def secret(self) -> str:
        return unseal(self.sealed_secret)

    @property
    def host(self) -> str:
        """What pages and the trail show: the rest of an address is often a secret."""
        return httpx.URL(self.address).netloc.decode()

    @property
    def is_example(self) -> bool:
        """No real machine's name ends in .invalid (RFC 2606), so such a name is not even looked up."""
        return httpx.URL(self.address).host.endswith(".invalid")


class Announcement(PublicModel):
    """Kept even when no webhook listens, so that one added later does not hear old news."""

    key = models.CharField(max_length=200, unique=True, help_text="Names the occasion, so that it is told once.")
    event = models.CharField(max_length=40)
    tier = models.ForeignKey(Tier, models.PROTECT, related_name="+")
    data = models.JSONField()


class Delivery(PublicModel):
    webhook = models.ForeignKey(Webhook, models.PROTECT, related_name="deliveries")
    announcement = models.ForeignKey(Announcement, models.PROTECT, related_name="deliveries")
    attempts = models.PositiveSmallIntegerField(default=0)
    next_try_at = models.DateTimeField(null=True, default=timezone.now, help_text="Null once delivered or given up.")
    delivered_at = models.DateTimeField(null=True)
    trouble = models.CharField(max_length=200, blank=True, help_text="Of the last attempt, in our own words.")

    class Meta:
        indexes = [models.Index(fields=["next_try_at"], condition=Q(next_try_at__isnull=False), name="delivery_due")]
