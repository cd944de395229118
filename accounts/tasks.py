from celery import shared_task

from accounts.notifications import delivery as mail
from accounts.signin.store import SessionStore
from accounts.trail import chain
from accounts.webhooks import delivery as webhooks


@shared_task
def sweep() -> None:
    chain.extend()
    mail.deliver_due()
    webhooks.deliver_due()
    SessionStore.clear_expired()
