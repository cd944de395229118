from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, closing
from pathlib import Path

import msgspec
from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils import timezone

from accounts import trail
from accounts.access import require
from accounts.jobs import enqueue
from accounts.models import User
from rollouts import derived, locks, rows, store
from rollouts.formats import Record, Report, read_path
from rollouts.formats.report import storable
from rollouts.models import Import, Run, RunPart
from rollouts.monitoring.tasks import scan
from rollouts.removal import drop_if_unused
from scopes.access import environments_for
from scopes.models import Environment


def add_rollouts(
    *,
    actor: User | None,
    environment: Environment,
    run_name: str,
    records: Iterable[Record],
    synthetic: bool = False,
    by_environment: bool = False,
) -> Import:
    """Store records that are already in hand. Each needs an id. They may be taken in another thread."""
    report = Report()

    def counted() -> Iterator[Record]:
        for record in records:
            if not record.id:
                raise ValueError("A record needs an id.")
            report.count(record)
            yield record

    job = start_import(
        actor=actor, environment=environment, run_name=run_name, synthetic=synthetic, by_environment=by_environment
    )
    with claim(job):
        return run_import(job, counted(), report)


def import_path(
    *,
    actor: User | None,
    environment: Environment,
    run_name: str,
    path: Path,
    synthetic: bool = False,
    by_environment: bool = False,
) -> Import:
    """Read a file, folder or archive. What cannot be read is in the result's `problems`."""
    report = Report()
    name = path.resolve().name
    job = start_import(
        actor=actor,
        environment=environment,
        run_name=run_name,
        name=name,
        synthetic=synthetic,
        by_environment=by_environment,
    )
    with claim(job):
        return run_import(job, read_path(path, report), report)


@transaction.atomic
def start_import(
    *,
    actor: User | None,
    environment: Environment,
    run_name: str,
    name: str = "",
    synthetic: bool = False,
    by_environment: bool = False,
    created_environment: bool = False,
) -> Import:
    """With `by_environment`, `environment` takes only the rows that name none.

    `created_environment` says that it was made for this import, and so may go when the import leaves it empty.
    """
    check_run_name(run_name)
    require(actor is None or environments_for(actor).filter(pk=environment.pk).exists())
    run, _ = Run.objects.get_or_create(name=run_name, defaults={"is_synthetic": synthetic})
    if synthetic and not run.is_synthetic:
        Run.objects.filter(pk=run.pk).update(is_synthetic=True)
    part, _ = RunPart.objects.get_or_create(run=run, environment=environment)
    part.environment = environment  # So that the caller's object sees the new range of rewards.
    job = Import.objects.create(part=part, started_by=actor, name=storable(name)[:200], by_environment=by_environment)
    job.parts.create(part=part, created_environment=created_environment)
    trail.record(actor, "import.started", job, run_part=str(part.public_id))
    return job


def check_run_name(name: str) -> None:
    if not name.strip() or len(name) > 200 or storable(name) != name:
        raise ValidationError("Give the run a name of 1 to 200 characters.")


def claim(job: Import) -> AbstractContextManager[bool]:
    """Whether this process is the only one working on the import. PostgreSQL lets go when the process is killed."""
    return locks.claim(locks.IMPORT, job.pk)


def run_import(
    job: Import,
    records: Iterable[Record],
    report: Report,
    on_progress: Callable[[], None] | None = None,
    batch_rows: int | None = None,
) -> Import:
    """Store the records, which fill `report` as they are read. A second run skips what the first one stored."""
    Import.objects.filter(pk=job.pk).update(state=Import.State.RUNNING, touched_at=timezone.now())
    report.by_environment = job.by_environment
    writer = store.Writer(job, report)
    with closing(rows.read_ahead(rows.batches(records, batch_rows))) as batches:
        for batch in batches:
            writer.write(batch)
            if on_progress:
                on_progress()
    job.part.environment.refresh_from_db(fields=["lowest_reward", "highest_reward"])
    return finish_import(job, report)


def finish_import(job: Import, report: Report, failed: bool = False) -> Import:
    links = list(job.parts.select_related("part"))
    for link in links:
        derived.settle(link.part)
        if link.added:
            enqueue(scan, link.part_id)
    with transaction.atomic():
        # Where every row named its own environment, the one that stood by for the others is not needed.
        spare = next(link for link in links if link.part_id == job.part_id)
        used = [link for link in links if link.read or link.added]
        if used and spare not in used:
            locks.hold(locks.REWARDS, [spare.part.environment_id])
            job.part = used[0].part
            job.save(update_fields=["part"])
            spare.delete()
            drop_if_unused(job.started_by, spare.part, spare.created_environment)
        return _save_report(job, report, failed)


def _save_report(job: Import, report: Report, failed: bool) -> Import:
    job.refresh_from_db(fields=["added", "attempts"])
    job.state = Import.State.FAILED if failed or (report.problems and not report.rollouts) else Import.State.DONE
    job.progress, job.touched_at = 1, timezone.now()
    job.format, job.read, job.scored = report.format, report.rollouts, report.scored
    job.mean_reward, job.steps, job.tool_calls = report.mean_reward, report.steps, report.tool_calls
    job.reward_rules, job.warnings = report.reward_rules, report.warnings
    job.mapping_notes = report.mapping
    job.problems, job.problem_count = msgspec.to_builtins(report.problems), report.problem_count
    job.passed_over, job.passed_over_count = report.passed_over, report.passed_over_count
    job.save()
    trail.record(job.started_by, f"import.{job.state}", job, read=job.read, added=job.added, problems=job.problem_count)
    return job
