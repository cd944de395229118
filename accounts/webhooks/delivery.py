"""Sending what is due. A crash may repeat a message, under the same id, and never loses one."""

import json
import time
from datetime import timedelta

from django.db.models import F
from django.utils import timezone

from accounts.secrets import LostKey
from accounts.webhooks import sending
from accounts.webhooks.models import Delivery

# After this long, a worker that claimed a delivery is taken to have died.
CLAIM = timedelta(minutes=2)
RETRY_AFTER = [timedelta(minutes=minutes) for minutes in (0.25, 1, 5, 30, 120, 300, 600, 1440)]
SECONDS_A_SWEEP = 5
MOST_A_SWEEP = 200
ONLY_AN_EXAMPLE = "Not sent: an address that ends in .invalid is only an example."


def deliver_due() -> None:
    due = Delivery.objects.filter(next_try_at__lte=timezone.now()).order_by("attempts", "pk")
    failing, deadline = set(), time.monotonic() + SECONDS_A_SWEEP
    for pk, webhook_id in due.values_list("pk", "webhook")[:MOST_A_SWEEP]:
        if time.monotonic() > deadline:
            return  # The worker has other jobs.
        if webhook_id in failing or not due.filter(pk=pk).update(next_try_at=timezone.now() + CLAIM):
            continue
        if attempt(Delivery.objects.get(pk=pk)) not in ("", ONLY_AN_EXAMPLE):
            failing.add(webhook_id)  # Each further try could take a whole time-out.


def attempt(delivery: Delivery, retry: bool = True) -> str:
    """What went wrong, or nothing."""
    webhook, announcement = delivery.webhook, delivery.announcement
    this = Delivery.objects.filter(pk=delivery.pk)
    if webhook.removed_at or announcement.tier.rank > webhook.highest_tier.rank:
        this.update(next_try_at=None, trouble="Not sent: the webhook is no longer allowed to hear of it.")
        return ""
    if webhook.is_example:
        this.update(next_try_at=None, trouble=ONLY_AN_EXAMPLE)
        return ONLY_AN_EXAMPLE
    message = {"type": announcement.event, "timestamp": announcement.created_at.isoformat(), "data": announcement.data}
    body = json.dumps(message, sort_keys=True).encode()
    try:
        trouble = sending.send(webhook.address, webhook.secret, f"msg_{delivery.public_id.hex}", body)
    except LostKey:
        trouble = "Not sent: its secret was stored under another SECRET_KEY. Remove the webhook and add it again."
    now, again = timezone.now(), trouble and retry and delivery.attempts < len(RETRY_AFTER)
    this.update(
        attempts=F("attempts") + 1,
        trouble=trouble,
        delivered_at=None if trouble else now,
        next_try_at=now + RETRY_AFTER[delivery.attempts] if again else None,
    )
    return trouble
