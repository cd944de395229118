from celery import shared_task

from accounts.jobs import enqueue
from rollouts.monitoring import tasks as monitoring
from rollouts.reward import actions as rewards
from rollouts.uploads import jobs


@shared_task
def look_at_upload(upload_id: int) -> None:
    jobs.look_at(upload_id)


@shared_task
def read_upload(import_id: int) -> None:
    jobs.work_on(import_id)


@shared_task
def apply_reward(environment_id: int) -> None:
    rewards.apply_pending(environment_id)


@shared_task
def sweep() -> None:
    for environment_id in rewards.take_due():
        enqueue(apply_reward, environment_id)
    for import_id in jobs.take_due():
        enqueue(read_upload, import_id)
    for upload_id in jobs.take_unseen():
        enqueue(look_at_upload, upload_id)
    jobs.clear_abandoned()
    monitoring.send_what_is_due()
