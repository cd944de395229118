"""Whether the background work is being done: the one reading behind the admin's page, the home page and the metrics."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.conf import settings
from django.db.models import F, Min
from django.db.models.functions import Now
from django.utils import timezone

from accounts.models import AuditEvent, Heartbeat
from accounts.models.heartbeats import BacklogSample
from auditplatform.operations import backlog
from reviews.models import Assignment

SILENCE = timedelta(seconds=30)
# A machine that another has replaced drops off the page after this.
STILL_LISTED = timedelta(hours=1)
LATE = timedelta(minutes=5)
# A backlog is growing if it was never empty for this long, and rose by this much.
GROWING_FOR, GROWING_BY = timedelta(minutes=5), 10

WAITS_FOR = {
    "dispatch": "Counting verdicts, pausing auditors and preparing their next tasks",
    "imports": "Reading uploads and running monitors",
    "upkeep": "Sending e-mail and webhooks, and updating gates",
    "beat": "Starting the regular checks, which find overdue and lost work",
}


@dataclass(frozen=True)
class Pulse:
    name: str
    age: timedelta

    @property
    def is_alive(self) -> bool:
        return self.age < max(SILENCE, timedelta(seconds=3 * settings.SWEEP_SECONDS))

    @property
    def at(self) -> datetime:
        return timezone.now() - self.age


@dataclass(frozen=True)
class Service:
    """The scheduler, or the workers of one queue."""

    role: str
    pulses: list[Pulse]  # Freshest first.

    @property
    def label(self) -> str:
        return "scheduler" if self.role == "beat" else f"{self.role} worker"

    @property
    def purpose(self) -> str:
        return WAITS_FOR.get(self.role, "Its jobs")

    @property
    def alive(self) -> int:
        return sum(pulse.is_alive for pulse in self.pulses)

    @property
    def listed(self) -> list[Pulse]:
        return self.pulses[:1] + [pulse for pulse in self.pulses[1:] if pulse.age < STILL_LISTED]


@dataclass(frozen=True)
class Pile:
    key: str
    label: str
    waiting: int
    earlier: int | None
    is_growing: bool


@dataclass(frozen=True)
class Problem:
    title: str
    advice: str


@dataclass(frozen=True)
class Health:
    redis_answers: bool
    services: list[Service]
    sweeps: list[Pulse]
    work: list[Pile]
    queues: list[Pile]
    verdict_wait: timedelta  # Of the oldest that is not counted yet.

    @property
    def piles(self) -> list[Pile]:
        return self.work + self.queues

    @property
    def problems(self) -> list[Problem]:
        """Causes first. What merely follows from a cause is left out."""
        return [*(list(self._stopped()) or self._late()), *self._growing()]

    def _stopped(self) -> Iterator[Problem]:
        if not self.redis_answers:
            advice = "Start it, or check REDIS_URL. Reviews go on and nothing is lost, but all background work waits."
            yield Problem("Redis does not answer", advice)
            return
        for service in self.services:
            if not service.alive:
                advice = f"Start it again, and it catches up by itself. This waits for it: {service.purpose.lower()}."
                yield Problem(f"The {service.label} is not running", advice)

    def _late(self) -> Iterator[Problem]:
        advice = "The workers are running, so they are too busy or the job is failing. Their log names any error."
        if self.verdict_wait > LATE:
            yield Problem("Verdicts are not being counted", advice)
        for sweep in self.sweeps:
            if sweep.age > LATE + timedelta(seconds=settings.SWEEP_SECONDS):
                yield Problem(f"The regular check {sweep.name} is overdue", advice)

    def _growing(self) -> Iterator[Problem]:
        for pile in self.piles:
            if pile.is_growing:
                advice = f"It rose from {pile.earlier:,} to {pile.waiting:,}. If all workers are running, add one."
                yield Problem(f"A backlog is growing: {pile.label[0].lower()}{pile.label[1:]}", advice)


def examine() -> Health:
    rows = list(Heartbeat.objects.annotate(age=Now() - F("at")).order_by("age"))
    services = [
        Service(queue, [Pulse(row.name, row.age) for row in rows if queue in row.queues])
        for queue in settings.JOB_QUEUES
    ]
    services.append(Service("beat", [Pulse(row.name, row.age) for row in rows if row.kind == row.Kind.SCHEDULER]))
    samples, lengths = backlog.recent_samples(), backlog.queue_lengths()
    oldest = Assignment.objects.filter(unweighed=True).aggregate(at=Min("finished_at"))["at"]
    return Health(
        redis_answers=lengths is not None,
        services=services,
        sweeps=[Pulse(row.name, row.age) for row in rows if row.kind == row.Kind.SWEEP and row.name in sweep_names()],
        work=[_pile("work", key, backlog.WORK[key], size, samples) for key, size in backlog.work_due().items()],
        queues=[
            _pile("queues", key, f"Jobs in the {key} queue", size, samples) for key, size in (lengths or {}).items()
        ],
        verdict_wait=timezone.now() - oldest if oldest else timedelta(0),
    )


def sweep_names() -> set[str]:
    """The jobs that the scheduler starts at every round."""
    entries = settings.CELERY_BEAT_SCHEDULE.values()
    return {str(entry["task"]) for entry in entries if entry["schedule"] == settings.SWEEP_SECONDS}


def last_backup() -> datetime | None:
    return AuditEvent.objects.filter(kind="site.backup_exported").order_by("-at").values_list("at", flat=True).first()


def _pile(group: str, key: str, label: str, waiting: int, samples: list[BacklogSample]) -> Pile:
    """Compared with the newest sample that is old enough."""
    sizes = {sample.minute: sample.waiting[group][key] for sample in samples if key in sample.waiting[group]}
    since = max((minute for minute in sizes if minute <= timezone.now() - GROWING_FOR), default=None)
    if since is None:
        return Pile(key, label, waiting, None, False)
    never_drained = all(size for minute, size in sizes.items() if minute > since)
    return Pile(key, label, waiting, sizes[since], never_drained and waiting >= sizes[since] + GROWING_BY)
