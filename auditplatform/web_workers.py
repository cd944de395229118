"""gunicorn's hooks. Charts and exports load large libraries, so a worker that they swelled ends once it is idle."""

import os
import resource
import signal
import threading
import time
from typing import Any

IDLE_SECONDS = 45
SWOLLEN = 1.5  # Times its size at birth.
NOT_PEOPLE = ("/healthz", "/metrics")

_serving: set[int] = set()
_last_used = time.monotonic()


def pre_request(worker: Any, request: Any) -> None:
    _serving.add(threading.get_ident())


def post_request(worker: Any, request: Any) -> None:
    global _last_used
    if request.path not in NOT_PEOPLE:
        _last_used = time.monotonic()
    _serving.discard(threading.get_ident())


def post_worker_init(worker: Any) -> None:
    threading.Thread(target=_end_when_spent, args=[_size()], daemon=True).start()


def is_spent(size_at_birth: int) -> bool:
    return not _serving and time.monotonic() - _last_used > IDLE_SECONDS and _size() > SWOLLEN * size_at_birth


def _end_when_spent(size_at_birth: int) -> None:
    while not is_spent(size_at_birth):
        time.sleep(5)
    os.kill(os.getpid(), signal.SIGTERM)  # gunicorn keeps the port open, and forks another.


def _size() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
