"""Workers and the scheduler note that they live, and sweeps that they finished."""

import socket
from datetime import timedelta

from django.db.models.functions import Now

from accounts.models import Heartbeat

FORGOTTEN_AFTER = timedelta(days=7)


def note_process(role: str) -> None:
    """`role` is a worker's queue, or "beat"."""
    name = f"{role}@{socket.gethostname()}"
    if role == "beat":
        _note(Heartbeat(kind=Heartbeat.Kind.SCHEDULER, name=name))
        Heartbeat.objects.filter(at__lt=Now() - FORGOTTEN_AFTER).delete()
    else:
        _note(Heartbeat(kind=Heartbeat.Kind.WORKER, name=name, queues=[role]))


def note_sweep(task_name: str) -> None:
    _note(Heartbeat(kind=Heartbeat.Kind.SWEEP, name=task_name))


def _note(heartbeat: Heartbeat) -> None:
    heartbeat.at = Now()
    Heartbeat.objects.bulk_create(
        [heartbeat], update_conflicts=True, unique_fields=["kind", "name"], update_fields=["at"]
    )
