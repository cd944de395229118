"""Read from PostgreSQL and Redis at each scrape, so every web process gives the same answer and no request pays."""

from collections.abc import Iterable, Iterator, Mapping

from django.db import DatabaseError, connection
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from auditplatform.operations import health
from reviews.models import Assignment, Verdict


class SiteCollector(Collector):
    def collect(self) -> Iterable[Metric]:
        try:
            return [*_readings(), _gauge("database_up", "Whether PostgreSQL answers.", 1)]
        except DatabaseError:
            return [_gauge("database_up", "Whether PostgreSQL answers.", 0)]


def _readings() -> Iterator[Metric]:
    now = health.examine()
    yield _gauge("problems", "How many problems the admin's Health page lists.", len(now.problems))
    yield _gauge("redis_up", "Whether Redis answers.", now.redis_answers)
    alive = {service.role: service.alive for service in now.services}
    yield _gauges("processes_alive", "Machines with a live worker for this queue, or with beat.", "role", alive)
    ages = {sweep.name: sweep.age.total_seconds() for sweep in now.sweeps}
    yield _gauges("sweep_age_seconds", "Since this sweep last finished.", "sweep", ages)
    yield _gauges("queue_jobs", "Jobs waiting in Redis.", "queue", {pile.key: pile.waiting for pile in now.queues})
    yield _gauges("backlog", "Work that is due, by PostgreSQL.", "work", {pile.key: pile.waiting for pile in now.work})
    yield _gauge("verdict_wait_seconds", "Age of the oldest uncounted verdict.", now.verdict_wait.total_seconds())
    yield _gauge("verdicts", "Verdicts stored.", Verdict.objects.count())
    leased = Assignment.objects.filter(state=Assignment.State.LEASED)
    yield _gauge("reviews_open", "Tasks that reviewers have open.", leased.count())
    backed_up = health.last_backup()
    yield _gauge("last_backup_timestamp_seconds", "0 if there was none.", backed_up.timestamp() if backed_up else 0)
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_database_size(current_database())")
        yield _gauge("database_bytes", "The database's size on disk.", cursor.fetchone()[0])


def _gauge(name: str, meaning: str, value: float) -> Metric:
    return GaugeMetricFamily(f"auditplatform_{name}", meaning, value=value)


def _gauges(name: str, meaning: str, label: str, values: Mapping[str, float]) -> Metric:
    family = GaugeMetricFamily(f"auditplatform_{name}", meaning, labels=[label])
    for key, value in values.items():
        family.add_metric([key], value)
    return family
