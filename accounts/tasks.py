from celery import shared_task

from accounts.notifications.delivery import deliver_due


@shared_task
def sweep() -> None:
    deliver_due()
