import logging
import time

from celery import Task
from django.conf import settings
from django.db import transaction
from kombu.exceptions import OperationalError

logger = logging.getLogger(__name__)

BROKER_RETRY_SECONDS = 10
GATHER_SECONDS = 0.2

_broker_down_until = 0.0
_gathering_until: dict[str, float] = {}


def enqueue(task: Task, *ids: int) -> None:
    """Send a job after the commit. A dead broker is no error: the sweep re-derives whatever is due."""
    if settings.SEND_JOBS:
        transaction.on_commit(lambda: _send(task, ids), robust=True)


def enqueue_gathered(task: Task) -> None:
    """For a job that finds its own work. It starts a moment later, and serves all who ask for it until then."""

    def send() -> None:
        if (now := time.monotonic()) >= _gathering_until.get(task.name, 0):
            _gathering_until[task.name] = now + GATHER_SECONDS
            _send(task, (), countdown=GATHER_SECONDS)

    if settings.SEND_JOBS:
        transaction.on_commit(send, robust=True)


def _send(task: Task, ids: tuple[int, ...], countdown: float | None = None) -> None:
    global _broker_down_until
    if time.monotonic() < _broker_down_until:
        return
    try:
        task.apply_async(ids, countdown=countdown)
    except OperationalError as error:
        _broker_down_until = time.monotonic() + BROKER_RETRY_SECONDS
        logger.warning("Could not queue %s, so it waits for the sweep: %s", task, error)
