"""Recording a run's checkpoints and its parent."""

from collections.abc import Mapping

from django.core.exceptions import ValidationError
from django.db import transaction

from accounts.access import require
from accounts.models import User
from accounts.trail import record
from rollouts import locks
from rollouts.actions import check_run_name
from rollouts.lineage.access import correctable_runs, runs_for, whole_runs_for
from rollouts.lineage.models import Checkpoint, Descent
from rollouts.models import Run, RunPart
from scopes.access import may
from scopes.models import Environment

LAST_STEP = 2**62


@transaction.atomic
def open_run(*, actor: User, environment: Environment, name: str) -> Run:
    """A trainer knows its parent before it has any rollout to send."""
    require(may(actor, environment))
    check_run_name(name)
    run, _ = Run.objects.get_or_create(name=name)
    part, is_new = RunPart.objects.get_or_create(run=run, environment=environment)
    if is_new:
        record(actor, "run.opened", run, run_part=str(part.public_id))
    return run


@transaction.atomic
def record_checkpoints(*, actor: User, run: Run, names: Mapping[int, str]) -> None:
    """`names` is by step. An empty name leaves the one that is there."""
    _require_researcher(actor, run)
    for step, name in names.items():
        checkpoint, is_new = Checkpoint.objects.get_or_create(run=run, step=step, defaults={"name": name})
        if is_new:
            record(actor, "checkpoint.recorded", checkpoint)
        elif name and name != checkpoint.name:
            checkpoint.name = name
            checkpoint.save(update_fields=["name"])
            record(actor, "checkpoint.renamed", checkpoint)


@transaction.atomic
def remove_checkpoint(*, actor: User, run: Run, step: int) -> None:
    require(correctable_runs(actor).filter(pk=run.pk).exists())
    for checkpoint in run.checkpoints.filter(step=step):
        record(actor, "checkpoint.removed", checkpoint)
        checkpoint.delete()


@transaction.atomic
def record_parent(*, actor: User, run: Run, parent: Run, kind: str, step: int, replace: bool = False) -> None:
    _require_researcher(actor, run)
    require(runs_for(actor).filter(pk=parent.pk).exists())
    locks.hold(locks.LINEAGE, [0])  # Two links made at once could close a circle that neither sees.
    current = Descent.objects.filter(run=run).first()
    if current and (current.parent_id, current.kind, current.step) == (parent.pk, kind, step):
        return
    if current and not (replace and may_change_parent(actor, current)):
        raise ValidationError(
            "This run's parent is already recorded differently. A researcher who is cleared for both runs can change "
            "it on the run's Rollback page."
        )
    parent_of = dict(Descent.objects.values_list("run", "parent"))
    ancestor: int | None = parent.pk
    while ancestor is not None:
        if ancestor == run.pk:
            raise ValidationError("A run cannot come from itself, or from a run that came from it.")
        ancestor = parent_of.get(ancestor)
    Descent.objects.update_or_create(run=run, defaults={"parent": parent, "kind": kind, "step": step})
    record(actor, "run.parent_recorded", run, parent=str(parent.public_id), how=kind)


@transaction.atomic
def remove_parent(*, actor: User, run: Run) -> None:
    _require_researcher(actor, run)
    if current := Descent.objects.filter(run=run).first():
        require(may_change_parent(actor, current))
        record(actor, "run.parent_removed", run, parent=str(current.parent.public_id))
        current.delete()


def may_change_parent(user: User, descent: Descent) -> bool:
    return (
        correctable_runs(user).filter(pk=descent.run_id).exists()
        and whole_runs_for(user).filter(pk=descent.parent_id).exists()
    )


def _require_researcher(actor: User, run: Run) -> None:
    require(actor.is_researcher and runs_for(actor).filter(pk=run.pk).exists())
