"""Which freezes still count, read from the history."""

from dataclasses import dataclass
from datetime import datetime

from lifecycle.stages.models import StageChange
from scopes.models import Environment, Stage

Kind = StageChange.Kind


@dataclass(frozen=True)
class Freezes:
    holding: list[StageChange]  # What keeps it frozen now. Oldest first.
    founded: list[StageChange]  # Those, and the earlier ones that were never lifted.
    began: StageChange | None  # The change that last took it from another stage to frozen.


def freezes_of(environment: Environment) -> Freezes:
    earlier: list[StageChange] = []
    holding: list[StageChange] = []
    began = None
    for change in environment.stage_changes.select_related("version"):
        if change.kind == Kind.FROZEN:
            holding.append(change)
            began = began if change.left == Stage.FROZEN else change
        elif change.kind not in (Kind.LIFTED, Kind.WITHDRAWN):
            earlier, holding = earlier + holding, []
        elif change.actor_id:
            holding = []
        else:
            earlier = [freeze for freeze in earlier if not is_for(freeze, change.cause)]
            holding = [freeze for freeze in holding if not is_for(freeze, change.cause)]
    return Freezes(holding, earlier + holding, began)


def is_for(freeze: StageChange, cause: str) -> bool:
    """A freeze that a person made on their own account is never the platform's to lift."""
    return freeze.cause == cause and (bool(cause) or freeze.actor_id is None)


def halted_since(environment: Environment) -> datetime | None:
    """When it was last frozen or retired, unless that was lifted or it has been cleared since."""
    halts = [*freezes_of(environment).founded, *environment.stage_changes.filter(kind=Kind.RETIRED)]
    return max((halt.created_at for halt in since_last_cleared(environment, halts)), default=None)


def since_last_cleared(environment: Environment, changes: list[StageChange]) -> list[StageChange]:
    cleared = environment.stage_changes.filter(kind=Kind.SIGNED, stage=Stage.CLEARED).last()
    return [change for change in changes if not cleared or change.pk > cleared.pk]


def stage_after_lifting(environment: Environment) -> Stage:
    """The stage that it had, unless the design has changed since: signatures are for one version."""
    began = freezes_of(environment).began
    return Stage(began.left) if began and began.version == environment.current_version() else Stage.DESIGN


def standing_of(environment: Environment) -> str:
    """Changes with each new reason, so that nobody lifts one that they have not read."""
    holding = freezes_of(environment).holding
    return str(holding[-1].public_id) if holding else ""
