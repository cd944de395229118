"""Every change of stage. Importing and auditing never read the stage, so nothing here can hold them up."""

from django.core.exceptions import ValidationError
from django.db import transaction

from accounts.actions.rules import clean_text
from accounts.models import User
from accounts.trail import record
from findings.gates.actions import set_halt
from lifecycle.stages import notices
from lifecycle.stages.access import (
    APPROVALS,
    FREEZERS,
    liftable_by,
    liftable_under_two_person_rules,
    signable_by,
    signable_under_two_person_rules,
)
from lifecycle.stages.freezes import freezes_of, halted_since, is_for, stage_after_lifting, standing_of
from lifecycle.stages.models import StageChange
from lifecycle.stages.needs import lacking_to_lift, needs_of
from lifecycle.stages.signatures import SIGNATURES
from scopes.access import DESIGN_READERS
from scopes.actions.rules import lock_environment, lock_unchecked
from scopes.models import Environment, EnvironmentVersion, Stage

Kind = StageChange.Kind


@transaction.atomic
def sign(*, actor: User, environment: Environment, step: str, version: int, statement: str = "") -> StageChange:
    """`step` and `version` are the stage and the design's number that the signer saw."""
    locked = lock_environment(actor, environment, *DESIGN_READERS)
    statement = statement.strip()
    last = locked.stage_changes.last()
    if last and (last.kind, last.left, last.actor, last.note) == (Kind.SIGNED, step, actor, statement):
        return last  # A double click.
    if version != (current := locked.current_version().number):
        raise ValidationError(f"The design changed while you were reading. Read version {current} before you sign.")
    if step != locked.stage:
        raise ValidationError(f"This step is no longer open. The stage is now “{locked.get_stage_display()}”.")
    if step not in SIGNATURES:
        raise ValidationError("It is cleared already, so there is nothing to sign.")
    signature = SIGNATURES[step]
    if not signable_by(actor).filter(pk=locked.pk).exists():
        own_work = " Nobody approves their own work." if signature.is_approval else ""
        raise ValidationError(f"You cannot sign this step. It needs: {signature.needed}.{own_work}")
    if missing := [need.text for need in needs_of(locked, step) if not need.is_met]:
        raise ValidationError([f"Still needed: {text}." for text in missing])
    if signature.is_approval and not statement:
        raise ValidationError("Write your statement: what you checked, and what you found.")
    alone = not signable_under_two_person_rules(actor).filter(pk=locked.pk).exists()
    change = _move(actor, locked, Kind.SIGNED, signature.leads_to, statement, single_person_mode=alone)
    environment.stage = change.stage
    return change


@transaction.atomic
def send_back(actor: User, environment: Environment, reason: str) -> None:
    """Whoever may approve a step may refuse it."""
    locked = lock_environment(actor, environment, *DESIGN_READERS)
    reason = clean_text(reason, "Say what must change.")
    last = locked.stage_changes.last()
    if last and (last.kind, last.actor, last.note) == (Kind.SENT_BACK, actor, reason):
        return
    if not signable_by(actor).filter(pk=locked.pk, stage__in=APPROVALS).exists():
        raise ValidationError(f"It is not waiting for your review. The stage is now “{locked.get_stage_display()}”.")
    environment.stage = _move(actor, locked, Kind.SENT_BACK, Stage.DESIGN, reason).stage


@transaction.atomic
def freeze(actor: User | None, environment: Environment, reason: str, cause: str = "") -> None:
    """Withdraws the clearance until a fix has passed every step. No actor means the platform itself.

    A further reason is added to the history, and needs a fix of its own. `cause` is a key for `lift_freeze`.
    """
    locked = lock_environment(actor, environment, *FREEZERS) if actor else lock_unchecked(environment.pk)
    reason = clean_text(reason, "Say why it is frozen, so that the designer knows what to fix.")
    if locked.stage == Stage.RETIRED:
        if actor:
            raise ValidationError("It is retired, so there is nothing to freeze.")
        return
    same = (cause, reason, locked.current_version(), actor.pk if actor else None)
    if not any((held.cause, held.note, held.version, held.actor_id) == same for held in freezes_of(locked).holding):
        _move(actor, locked, Kind.FROZEN, Stage.FROZEN, reason, cause=cause)
    environment.stage = Stage.FROZEN


@transaction.atomic
def lift_freeze(
    actor: User | None, environment: Environment, reason: str, cause: str = "", seen: str | None = None
) -> None:
    """The freeze was unfounded, so the environment returns to the stage that it had, with no new version.

    A researcher lifts every reason at once, and `seen` is the `standing_of` it on their page. The platform (no actor)
    withdraws only what was frozen for `cause`, and the environment stays frozen while any other reason holds.
    """
    locked = lock_environment(actor, environment) if actor else lock_unchecked(environment.pk)
    reason = clean_text(reason, "Say why the freeze was unfounded.")
    if actor:
        _lift_by_hand(actor, locked, reason, seen)
    else:
        _withdraw(locked, reason, cause)
    environment.stage = locked.stage


def _lift_by_hand(actor: User, locked: Environment, reason: str, seen: str | None) -> None:
    last = locked.stage_changes.last()
    if last and (last.kind, last.actor, last.note) == (Kind.LIFTED, actor, reason):
        return
    if locked.stage != Stage.FROZEN:
        raise ValidationError(f"It is not frozen. The stage is now “{locked.get_stage_display()}”.")
    if seen not in (None, standing_of(locked)):
        raise ValidationError("The reasons for the freeze changed while you were reading. Read them again.")
    if not liftable_by(actor).filter(pk=locked.pk).exists():
        raise ValidationError("This is partly your own work, so another researcher must lift the freeze.")
    if missing := [need.text for need in lacking_to_lift(locked)]:
        raise ValidationError([f"Still needed: {text}." for text in missing])
    alone = not liftable_under_two_person_rules(actor).filter(pk=locked.pk).exists()
    _move(actor, locked, Kind.LIFTED, stage_after_lifting(locked), reason, single_person_mode=alone)


def _withdraw(locked: Environment, reason: str, cause: str) -> None:
    freezes, version = freezes_of(locked), locked.current_version()
    # Retiring it ends the frozen stage, but its freezes still bar this version from being cleared.
    in_force = freezes.holding + [earlier for earlier in freezes.founded if earlier.version == version]
    if not any(is_for(held, cause) for held in in_force):
        return
    if freezes.holding and all(is_for(held, cause) for held in freezes.holding):
        _move(None, locked, Kind.LIFTED, stage_after_lifting(locked), reason, cause=cause)
    else:
        _move(None, locked, Kind.WITHDRAWN, Stage(locked.stage), reason, cause=cause)


@transaction.atomic
def retire(actor: User, environment: Environment, reason: str) -> None:
    locked = lock_environment(actor, environment)
    reason = clean_text(reason, "Say why it is retired.")
    last = locked.stage_changes.last()
    if not (last and (last.kind, last.note) == (Kind.RETIRED, reason)):
        _move(actor, locked, Kind.RETIRED, Stage.RETIRED, reason)
    environment.stage = Stage.RETIRED


@transaction.atomic
def start_over(version: EnvironmentVersion) -> None:
    """Signatures are for one version. A frozen environment stays so until someone hands its fix in."""
    locked = lock_unchecked(version.environment_id)
    if locked.stage not in (Stage.DESIGN, Stage.FROZEN, Stage.RETIRED):
        version.environment.stage = _move(version.author, locked, Kind.NEW_VERSION, Stage.DESIGN).stage


@transaction.atomic
def enter_audit(actor: User, environment_id: int) -> None:
    """An audit clears nothing: it only moves on an environment that is cleared already."""
    cleared = Environment.objects.filter(pk=environment_id, stage=Stage.CLEARED)
    if locked := cleared.select_for_update(no_key=True).first():
        _move(actor, locked, Kind.AUDIT_BEGAN, Stage.AUDIT)


def _move(
    actor: User | None,
    locked: Environment,
    kind: str,
    stage: Stage,
    note: str = "",
    single_person_mode: bool = False,
    cause: str = "",
) -> StageChange:
    change = locked.stage_changes.create(
        kind=kind,
        left=locked.stage,
        stage=stage,
        version=locked.current_version(),
        scope=locked.current_scope(),
        actor=actor,
        note=note,
        cause=cause,
        single_person_mode=single_person_mode,
    )
    locked.stage = stage
    locked.save(update_fields=["stage"])
    set_halt(locked, halted_since(locked))
    details = {"before": change.left, "after": stage.value, "version": change.version.number}
    record(actor, "environment.stage_changed", locked, **details, single_person_mode=single_person_mode)
    notices.tell_of(change)
    return change
