from celery import shared_task

from accounts.notifications import delivery as mail
from accounts.webhooks import delivery as webhooks


@shared_task
def sweep() -> None:
    mail.deliver_due()
    webhooks.deliver_due()
