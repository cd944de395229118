import time

from celery import shared_task

from accounts.jobs import enqueue
from rollouts import locks
from rollouts.models import RunPart
from rollouts.monitoring import language_model, roster, scanning
from rollouts.monitoring.giving_way import give_way

TURN_SECONDS = 10  # Then a job goes to the back of the queue, so that a large run keeps no worker to itself.


@shared_task
def scan(part_id: int) -> None:
    part = RunPart.objects.filter(pk=part_id).select_related("environment").first()
    deadline = time.monotonic() + TURN_SECONDS
    with locks.claim(locks.SCAN, part_id) as claimed:
        if not part or not claimed:
            return
        more = True
        while more and time.monotonic() < deadline:
            give_way(part)
            more = scanning.scan_batch(part)
    if more:
        enqueue(scan, part_id)


@shared_task
def ask_language_model() -> None:
    with locks.claim(locks.MODEL_SCAN, 0) as claimed:
        if not claimed:
            return
        for monitor, part in language_model.due():
            language_model.read_on(monitor, part, TURN_SECONDS)
    if language_model.due():
        enqueue(ask_language_model)


def send_what_is_due() -> None:
    for environment in roster.out_of_date():
        roster.monitors_of(environment)
    for part_id in scanning.behind().values_list("pk", flat=True):
        enqueue(scan, part_id)
    if language_model.due():
        enqueue(ask_language_model)
