"""Jobs take ids and are safe to run twice. Actions are imported late, because they queue these jobs."""

from celery import shared_task

from accounts.models import User


@shared_task
def weigh(assignment_id: int) -> None:
    from reviews.actions import weighing

    weighing.weigh(assignment_id)


@shared_task
def fill_queue(user_id: int) -> None:
    from reviews.actions import dispatch

    dispatch.fill_queue(User.objects.select_related("tier").get(pk=user_id))


@shared_task
def fill_queues() -> None:
    from reviews.actions import dispatch

    dispatch.fill_queues()


@shared_task
def sweep() -> None:
    from reviews.actions.sweep import sweep

    sweep()
