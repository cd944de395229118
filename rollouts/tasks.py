from celery import shared_task

from accounts.jobs import enqueue
from rollouts.uploads import actions


@shared_task
def read_upload(import_id: int) -> None:
    actions.work_on(import_id)


@shared_task
def sweep() -> None:
    for import_id in actions.take_due():
        enqueue(read_upload, import_id)
