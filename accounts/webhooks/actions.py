from typing import LiteralString
from uuid import UUID, uuid4

from django.core.exceptions import ValidationError
from django.db import transaction
from django.shortcuts import get_object_or_404
from django.utils import timezone

from accounts.actions.rules import check_admin, lock_site
from accounts.models import Tier, User
from accounts.notifications.mail import absolute
from accounts.secrets import seal
from accounts.trail import record
from accounts.webhooks.access import deliveries_for, live_webhooks, webhooks_for
from accounts.webhooks.delivery import attempt
from accounts.webhooks.models import Announcement, Delivery, Webhook
from accounts.webhooks.sending import new_secret


@transaction.atomic
def announce(
    event: str, *, key: str, tier: Tier, headline: LiteralString, path: str, **facts: int | UUID | None
) -> None:
    """Once per key, and in the caller's transaction. Facts are ids and numbers: all words are behind the path."""
    data = {name: str(fact) if isinstance(fact, UUID) else fact for name, fact in facts.items()}
    fields = {"event": event, "tier": tier, "data": {**data, "text": headline, "url": absolute(path)}}
    announcement, is_new = Announcement.objects.get_or_create(key=key, defaults=fields)
    if is_new:
        listening = live_webhooks().filter(highest_tier__rank__gte=tier.rank)
        Delivery.objects.bulk_create(Delivery(webhook=webhook, announcement=announcement) for webhook in listening)


@transaction.atomic
def add_webhook(*, actor: User, address: str, highest_tier: Tier) -> Webhook:
    check_admin(actor)
    lock_site()
    if not User.objects.filter(pk=actor.pk, tier__rank__gte=highest_tier.rank).exists():
        raise ValidationError("You can allow only tiers that you are cleared for yourself.")
    if live_webhooks().filter(address=address).exists():
        raise ValidationError("This address has a webhook already. For a new secret or tier, remove it first.")
    webhook = Webhook.objects.create(address=address, highest_tier=highest_tier, sealed_secret=seal(new_secret()))
    record(actor, "webhook.added", webhook, host=webhook.host, tier=highest_tier.name)
    return webhook


@transaction.atomic
def remove_webhook(*, actor: User, webhook: Webhook) -> None:
    if webhooks_for(actor).filter(pk=webhook.pk).update(removed_at=timezone.now(), sealed_secret=""):
        record(actor, "webhook.removed", webhook, host=webhook.host)


def try_webhook(*, actor: User, webhook: Webhook) -> str:
    """One try, right now. Returns what went wrong. If nothing did, whatever was backing off is due again."""
    with transaction.atomic():
        webhook = get_object_or_404(webhooks_for(actor), pk=webhook.pk)
        data = {"text": "A test from auditplatform.", "url": absolute("/")}
        test = Announcement.objects.create(
            key=f"test:{uuid4()}", event="webhook.test", tier=webhook.highest_tier, data=data
        )
        delivery = webhook.deliveries.create(announcement=test, next_try_at=None)
        record(actor, "webhook.tested", webhook, host=webhook.host)
    trouble = attempt(delivery, retry=False)
    if not trouble:
        webhook.deliveries.filter(next_try_at__isnull=False, attempts__gt=0).update(next_try_at=timezone.now())
    return trouble


@transaction.atomic
def send_again(*, actor: User, delivery: Delivery) -> None:
    """One more try for a message that was given up."""
    given_up = deliveries_for(actor).filter(pk=delivery.pk, delivered_at=None, next_try_at=None)
    if given_up.update(next_try_at=timezone.now()):
        record(actor, "webhook.retried", delivery.webhook, host=delivery.webhook.host)
