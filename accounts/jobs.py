import logging
import time

from celery import Task
from django.conf import settings
from django.db import transaction
from kombu.exceptions import OperationalError

logger = logging.getLogger(__name__)

BROKER_RETRY_SECONDS = 10
_broker_down_until = 0.0


def enqueue(task: Task, *ids: int) -> None:
    """Send a job after the commit. A dead broker is no error: the sweep re-derives whatever is due."""
    if settings.SEND_JOBS:
        transaction.on_commit(lambda: _send(task, ids), robust=True)


def _send(task: Task, ids: tuple[int, ...]) -> None:
    global _broker_down_until
    if time.monotonic() < _broker_down_until:
        return
    try:
        task.delay(*ids)
    except OperationalError as error:
        _broker_down_until = time.monotonic() + BROKER_RETRY_SECONDS
        logger.warning("Could not queue %s, so it waits for the sweep: %s", task, error)
