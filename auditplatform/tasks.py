"""Celery imports this in each worker and in beat, before either starts its work."""

import time
from typing import Any

from celery import Task, signals
from django.db import connection
from django.dispatch import receiver

from auditplatform.celery import still_alive
from auditplatform.operations import backlog, health, heartbeats

SECONDS_BETWEEN_NOTES = 3  # Beat shows life once for each job of a round.
_next_note: dict[str, float] = {}


@signals.setup_logging.connect
def keep_the_sites_logging(**kwargs: Any) -> None:
    """While this has a receiver, Celery adds no handlers of its own."""


@receiver(still_alive)
def note_life(sender: str, **kwargs: Any) -> None:
    if time.monotonic() < _next_note.get(sender, 0):
        return
    _next_note[sender] = time.monotonic() + SECONDS_BETWEEN_NOTES
    try:
        heartbeats.note_process(sender)
        if sender != "dispatch":  # Auditors are waiting for that one.
            backlog.take_sample()
    finally:
        connection.close()  # A worker forks from here, and its children must not share the socket.


@signals.task_success.connect
def note_finished_sweep(sender: Task, **kwargs: Any) -> None:
    if sender.name in health.sweep_names():
        heartbeats.note_sweep(sender.name)
