import gc
import os
from pathlib import Path
from typing import Any

from celery import Celery, Task, bootsteps, signals
from django.conf import settings
from django.db import close_old_connections
from django.dispatch import Signal

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "auditplatform.settings")

app = Celery("auditplatform")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.set_default()
app.autodiscover_tasks()

PULSE_SECONDS = 5
# The sender is a worker's queue, or "beat".
still_alive = Signal()


def _pulse(name: str) -> None:
    if settings.ALIVE_FILE:
        Path(settings.ALIVE_FILE).touch()
    still_alive.send_robust(name)


class Pulse(bootsteps.StartStopStep):
    """Runs in a worker's main loop while it is connected to the broker, so a busy worker is not taken for dead."""

    requires = ("celery.worker.consumer.tasks:Tasks",)
    timer: Any = None

    def start(self, parent: Any) -> None:
        def pulse() -> None:
            for queue in app.amqp.queues.consume_from:
                _pulse(queue)

        pulse()
        self.timer = parent.timer.call_repeatedly(PULSE_SECONDS, pulse)

    def stop(self, parent: Any) -> None:
        if self.timer:
            self.timer.cancel()


app.steps["consumer"].add(Pulse)


@signals.beat_init.connect
def _pulse_as_beat_sends(**kwargs: Any) -> None:
    _pulse("beat")  # Its first round is a whole interval away, and until then it would be taken for dead.
    signals.after_task_publish.connect(lambda **_: _pulse("beat"), weak=False)


@signals.task_prerun.connect
def _check_the_connection(task: Task, **kwargs: Any) -> None:
    """As before a request, one that is old or broken is replaced, so a job survives a restart of PostgreSQL."""
    if not task.request.is_eager:
        close_old_connections()


@signals.worker_before_create_process.connect
def _share_memory_with_children(**kwargs: Any) -> None:
    gc.freeze()  # Or each child's garbage collector would write to, and so copy, all that it inherits.
