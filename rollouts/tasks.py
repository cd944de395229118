from celery import shared_task

from accounts.jobs import enqueue
from rollouts.reward import actions as rewards
from rollouts.uploads import actions


@shared_task
def read_upload(import_id: int) -> None:
    actions.work_on(import_id)


@shared_task
def apply_reward(environment_id: int) -> None:
    rewards.apply_pending(environment_id)


@shared_task
def sweep() -> None:
    for environment_id in rewards.take_due():
        enqueue(apply_reward, environment_id)
    for import_id in actions.take_due():
        enqueue(read_upload, import_id)
