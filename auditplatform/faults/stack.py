"""The drill's own processes, and the ways in which it breaks them."""

import os
import signal
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

from django.db import connection
from redis import Redis

from auditplatform.faults import DrillError
from auditplatform.local.lifetime import wait_for
from auditplatform.local.services import Services
from auditplatform.local.site import Process, Site

PATIENCE_SECONDS = 60
MARK = "drill:mark"


class Stack:
    def __init__(self, services: Services, site: Site) -> None:
        if len(services.needed) != len(services.servers):
            raise DrillError("The drill breaks only a PostgreSQL and a Redis that it has started itself.")
        self.services, self.site = services, site
        self.postgres, self.redis = services.servers["DATABASE_URL"], services.servers["REDIS_URL"]
        self.web = site.processes["web"]
        self.workers = [process for process in site.processes.values() if "worker" in process.command.split()]

    def revive(self) -> None:
        """What `auditplatform serve` does every second, and all the help that the site gets."""
        self.services.revive()
        self.site.revive()

    def broker(self) -> Redis:
        return Redis(unix_socket_path=str(self.redis.sockets / "redis.sock"))

    def queued_jobs(self) -> int:
        with self.broker() as broker:
            queues: Any = broker.scan_iter(_type="list")
            lengths: list[Any] = [broker.llen(queue) for queue in queues]
        return sum(lengths)


@dataclass(frozen=True)
class Fault:
    name: str
    strike: Callable[[Stack], dict[str, int]]  # Returns what it destroyed. Each count must be above zero.
    # Asked once all is running again: did the fault really happen?
    took_effect: Callable[[Stack], bool] = lambda stack: True
    verdicts_go_on: bool = False  # Auditors must be able to work through it.


@contextmanager
def frozen(processes: Sequence[Process]) -> Iterator[None]:
    """Holds them where they are, so that what is seen in flight is still in flight when the fault strikes."""

    def send(number: signal.Signals) -> None:
        for process in processes:
            if process.child.returncode is None:
                os.killpg(process.child.pid, number)

    try:
        send(signal.SIGSTOP)
        yield
    finally:
        send(signal.SIGCONT)


def _column(query: str) -> list[int]:
    with connection.cursor() as cursor:
        cursor.execute(query)
        return [value for (value,) in cursor.fetchall()]


def _kill(processes: Sequence[Process]) -> dict[str, int]:
    for process in processes:
        process.kill()
    return {"process groups": sum(process.child.returncode == -signal.SIGKILL for process in processes)}


def _kill_redis(stack: Stack) -> dict[str, int]:
    with frozen(stack.workers):
        wait_for(stack.queued_jobs, seconds=PATIENCE_SECONDS)  # Beat's next sweep, at the latest.
        with stack.broker() as broker:
            broker.set(MARK, 1)
        jobs = stack.queued_jobs()
        os.kill(int(stack.redis.last_pid()), signal.SIGKILL)
    return {"queued jobs": jobs}


def _redis_is_emptied(stack: Stack) -> bool:
    with stack.broker() as broker:
        return not broker.exists(MARK)


def _open_writes() -> dict[str, int]:
    return {"open transactions": len(_column("SELECT pid FROM pg_stat_activity WHERE backend_xid IS NOT NULL")) - 1}


def _crash_postgres(stack: Stack) -> dict[str, int]:
    """Its children leave its process group, and would outlive it for a moment."""
    destroyed = _open_writes()
    for pid in [int(stack.postgres.last_pid()), *_column("SELECT pid FROM pg_stat_activity")]:
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)
    return destroyed


def _stop_postgres(stack: Stack) -> dict[str, int]:
    destroyed = _open_writes()
    stack.postgres.stop()
    return destroyed


def _postgres_said(words: str) -> Callable[[Stack], bool]:
    return lambda stack: words in stack.postgres.log.read_text(errors="replace")


FAULTS = (
    Fault("Workers killed", lambda stack: _kill(stack.workers), verdicts_go_on=True),
    Fault("Redis killed and emptied", _kill_redis, _redis_is_emptied, verdicts_go_on=True),
    Fault("Web server killed", lambda stack: _kill([stack.web])),
    Fault("PostgreSQL killed", _crash_postgres, _postgres_said("automatic recovery in progress")),
    Fault("PostgreSQL restarted", _stop_postgres, _postgres_said("database system was shut down at")),
)
