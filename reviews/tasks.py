"""Jobs take ids and are safe to run twice. Actions are imported late, because they queue these jobs."""

from celery import shared_task

from accounts.models import User
from accounts.prepared.planning import analyse_outgrown_tables


@shared_task
def weigh() -> None:
    from reviews.actions import weighing

    weighing.weigh_finished()


@shared_task
def fill_queue(user_id: int) -> None:
    from reviews.actions import offers

    offers.fill_queue(User.objects.select_related("tier").get(pk=user_id))


@shared_task
def fill_queues() -> None:
    from reviews.actions import offers

    offers.fill_queues()


@shared_task
def sweep() -> None:
    from reviews.actions.sweep import sweep

    analyse_outgrown_tables()
    sweep()
