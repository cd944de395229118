"""Taking a wrong import out again."""

from contextlib import suppress
from functools import partial

import pgtrigger
from django.core.exceptions import ValidationError
from django.db import connection, transaction
from django.db.models import Exists, OuterRef, ProtectedError

from accounts import trail
from accounts.access import require
from accounts.jobs import enqueue
from accounts.models import AuditEvent, User
from rollouts import derived, locks
from rollouts.access import imports_for
from rollouts.models import Import, ImportedFile, ImportPart, Run, RunPart
from rollouts.monitoring import forgetting
from rollouts.monitoring.tasks import scan
from rollouts.signals import removing_rollouts
from scopes.models import Clause, Environment

APPEND_ONLY = [f"scopes.{model}:append_only" for model in ("EnvironmentVersion", "ScopeVersion", "Clause")]
# What happens to an environment with nobody working on it: "Review now" gives it the general template as its scope.
AUTOMATIC_EVENTS = ["environment.created", "scope.written"]


@transaction.atomic
def remove_import(*, actor: User, job: Import) -> None:
    """Delete the rollouts that it added, and what that leaves empty and unused.

    Raises ValidationError, and changes nothing, if it is still being read or verdicts depend on its rollouts.
    """
    is_idle = locks.try_to_hold(locks.IMPORT, job.pk)
    require(imports_for(actor).filter(pk=job.pk).exists())
    if not is_idle:
        raise ValidationError("This import is still being read. Remove it when it has finished.")
    job = Import.objects.get(pk=job.pk)
    links = {link.part_id: link for link in job.parts.select_related("part")}
    locks.hold(locks.REWARDS, [link.part.environment_id for link in links.values()])
    parts = derived.lock_parts(RunPart.objects.filter(pk__in=links))
    filled = [part for part in parts if links[part.pk].added]
    for part in filled:
        removing_rollouts.send(Import, rollouts=part.rollouts.filter(imported_by=job), part=part)
        forgetting.let_go(part, part.rollouts.filter(imported_by=job))

    with connection.cursor() as cursor:  # Django would load every row first.
        cursor.execute(
            """
            WITH gone AS (DELETE FROM rollouts_rollout WHERE imported_by_id = %s RETURNING id)
            DELETE FROM rollouts_storedtranscript USING gone WHERE rollout_id = gone.id
            """,
            [job.pk],
        )
    trail.record(actor, "import.removed", job, rollouts=job.added)
    if job.upload:
        transaction.on_commit(partial(job.upload.delete, save=False), robust=True)
    job.delete()

    for part in filled:
        derived.recount(part)
        forgetting.recount(part)
        enqueue(scan, part.pk)
        Environment.objects.filter(pk=part.environment_id).update(**derived.observed_range(part.environment))
        files = ImportedFile.objects.filter(part=part)
        gone = files.values_list("first_digest", flat=True).difference(part.rollouts.values_list("digest"))
        files.filter(first_digest__in=list(gone)).delete()
    for part in parts:
        if links[part.pk].added and not part.rollouts.exists():
            _remove_repeats(actor, part)
        drop_if_unused(actor, part, links[part.pk].created_environment)


def _remove_repeats(actor: User, part: RunPart) -> None:
    """The same wrong file, imported again, added nothing, and would keep the emptied run alive."""
    elsewhere = ImportPart.objects.exclude(part=part).filter(job=OuterRef("pk"))
    for job in part.imports.filter(~Exists(elsewhere), state=Import.State.DONE, upload=""):
        trail.record(actor, "import.removed", job, rollouts=0)
        job.delete()


def drop_if_unused(actor: User | None, part: RunPart, environment_too: bool) -> None:
    """Whatever still points at a row protects it, so a higher app's work needs no mention here."""
    if part.rollouts.exists() or _is_last_of_a_parent(part) or not _delete(part):
        return
    _delete(Run.objects.get(pk=part.run_id))
    environment = Environment.objects.get(pk=part.environment_id)
    if not environment_too or environment.run_parts.exists() or _is_worked_on(environment):
        return
    with suppress(ProtectedError), transaction.atomic():
        trail.record(actor, "environment.removed", environment)
        with pgtrigger.ignore(*APPEND_ONLY):  # It rewrites each statement, which a prepared one cannot take.
            Clause.objects.filter(scope__environment=environment).delete()
            environment.scopes.all().delete()
            environment.versions.all().delete()
            environment.delete()


def _is_last_of_a_parent(part: RunPart) -> bool:
    """Its children would lose their warnings, and some may be above this person's clearance."""
    others = RunPart.objects.filter(run=part.run_id).exclude(pk=part.pk)
    return Run.objects.filter(pk=part.run_id, offshoots__isnull=False).exists() and not others.exists()


def _delete(row: RunPart | Run) -> bool:
    try:
        type(row).objects.filter(pk=row.pk).delete()
    except ProtectedError:
        return False
    return True


def _is_worked_on(environment: Environment) -> bool:
    events = AuditEvent.objects.filter(target_type="environment", target_id=str(environment.public_id))
    return (
        events.exclude(kind__in=AUTOMATIC_EVENTS).exists()
        or environment.scopes.filter(is_template=False).exists()
        or environment.tokens.exists()
    )
